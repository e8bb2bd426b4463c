"""The tables that state a shop or the jobs of one machine, and the roles of their columns."""

from dataclasses import replace

from portfolio.io.tables.outline import is_matrix
from portfolio.io.tables.roles import Role, TableKind
from portfolio.io.tables.titles import with_suffixes
from portfolio.problems.scheduling.limits import MAX_JOBS, MAX_OPERATIONS
from portfolio.problems.scheduling.ticks import DURATION

MACHINE_ROLES = ("machine_name", "machine_list", "machine")
TIME_ROLES = ("duration", "time_per_piece")
_NUMBERS = "id no nr num number index idx"
_NAMES = "id name no nr num number code index idx"


def _joined(firsts: str, seconds: str) -> str:
    """Return ``run_time run_hours job_time job_hours`` for ``run job`` and ``time hours``."""
    return " ".join(f"{first}_{second}" for first in firsts.split() for second in seconds.split())


# An order comes before its part, as two orders may be for one part.
_JOB = with_suffixes(
    "job work_order production_order prod_order manufacturing_order shop_order job_order wo mo "
    "auftrag fertigungsauftrag order sales_order lot batch trabajo tarefa "
    "part product item workpiece routing article sku teil artikel produkt",
    _NAMES,
)
JOB_TITLES = f"{_JOB} jobs job_j job_i job_machine jobs_machines job_operation"
MACHINE_TITLES = (
    with_suffixes(
        "machine work_center work_centre workstation station resource equipment "
        "maschine arbeitsplatz maquina macchina mach mc wc machine_type machine_group",
        _NAMES,
    )
    + " machines required_machine machine_required assigned_machine "
    + _joined("eligible possible allowed usable compatible candidate capable", "machines machine")
    + " machine_options machine_list machine_ids work_centers work_centres"
)
#: These name a step too loosely to show that rows which share one are alternatives.
LOOSE_STEP_TITLES = "order position pos task process activity"
_STEP = " ".join(
    [
        "step sequence seq",
        _joined("operation op oper task process routing route job", "sequence seq step order"),
        _joined("step sequence seq operation op oper", _NUMBERS),
        "operation op oper operations vorgang arbeitsgang avo schritt reihenfolge operacion",
        with_suffixes("stage", _NUMBERS),
        _joined("task process", _NUMBERS),
        LOOSE_STEP_TITLES,
    ]
)
_TIMES = "time hours hrs minutes mins duration"
_DURATION = " ".join(
    [
        DURATION,
        _joined(
            "processing process proc run operation op machine machining production job task work "
            "standard std planned estimated est execution required total",
            _TIMES,
        ),
        "processing_times durations times total_run_time total_processing_time time_required",
        "run_min run_h",
        "mins hrs seconds dauer zeit bearbeitungszeit laufzeit duree tiempo duracion tempo",
        "p pj pi pij pt processing_time_pj",
    ]
)
_PIECES = "piece pc pcs unit part item ea each"
_TIME_PER_PIECE = " ".join(
    [
        _joined(
            f"{_TIMES} min sec run run_time run_hours cycle_time processing_time process_time",
            f"{_joined('per', _PIECES)} {_PIECES}",
        ),
        _joined("cycle unit piece", "time run_time processing_time"),
        "stuckzeit stueckzeit zeit_je_stuck zeit_pro_stuck",
        # A rate says the same.
        _joined("pieces pcs units parts rate_pcs rate_units", "per_hour per_h per_min hour hr h"),
        "pieces_per_minute units_per_minute parts_per_minute",
    ]
)
QUANTITY = (
    "quantity qty order_quantity order_qty job_quantity job_qty lot_size batch_size lot_qty "
    "order_size planned_qty planned_quantity qty_ordered pieces pcs units number_of_pieces "
    "no_of_pieces menge stuckzahl losgrosse anzahl cantidad quantite"
)
_DUE = (
    "due due_date due_dates due_time due_by due_at due_in due_day date_due job_due_date "
    "delivery_date promised_date promise_date required_date need_by liefertermin termin "
    "ship_date ship_by need_date needed_by requested_date due_datetime falligkeitsdatum "
    "promised required_by requested_delivery requested_delivery_date confirmed_delivery_date "
    "lieferdatum endtermin falligkeit dj di dd due_date_dj"
)
_WEIGHT = (
    "weight weights wj wi job_weight tardiness_weight priority_weight penalty tardiness_penalty "
    "tardiness_cost tardiness_unit_time_cost unit_tardiness_cost late_penalty lateness_penalty "
    "penalty_weight weight_wj gewichtung"
)
_RELEASE = (
    "release release_date release_time ready ready_time arrival arrival_time arrival_date "
    "earliest_start earliest_start_date earliest_start_time earliest not_before available_from "
    "start_no_earlier_than material_available material_date material_ready ready_date released "
    "freigabe freigabedatum fruhester_start rj ri"
)
_FAMILY = with_suffixes(
    "family setup_family product_family part_family job_family setup_group setup_class "
    "changeover_group product_group familie rustgruppe rustfamilie",
    "id name code",
)
_SETUP = "setup setup_time setup_hours setup_minutes changeover changeover_time rustzeit sj"

#: What else limits a schedule: more resources, waits, other machines, and what is fixed or done.
CONSTRAINTS = (
    r"(.*_)?(operators?|workers?|crews?|staff|labou?r|tools?|tooling|fixtures?|mou?lds?|resources?"
    r"|shifts?|set_up|change_over|cleaning|cleanup|teardown|wait|waiting|queue|move|transfer"
    r"|transport|travel|cooling|delay|overlap|efficiency|speed|parallel|earliness|frozen|locked"
    r"|preds?|prerequisites?|dependency|dependencies|vorganger)(_.*)?"
    r"|(alt|alternate|alternative|backup|second|secondary|other|optional|eligible|possible"
    r"|number_of|no_of|num)_(machine|work_?cent|station).*|alternatives?|machines?_(count|needed)"
    r"|(previous|prev|next|parent)_(op|operation|step|task|job|order)(_.*)?|after|before"
    r"|(fixed|min|max)_(start|end|finish).*|(start|finish|end)_(after|before|by)"
)


def _times(repeats: bool = False) -> list[Role]:
    """Return the roles that say how long something takes."""
    return [
        Role("duration", _DURATION + (" t" if repeats else ""), repeats),
        Role("time_per_piece", _TIME_PER_PIECE, repeats),
        Role("quantity", QUANTITY),
        Role("unit", "unit time_unit duration_unit uom time_uom unit_of_measure einheit"),
    ]


def job_facts(letters: bool = True) -> list[Role]:
    """Return the roles that say something of a whole job, perhaps with the textbooks' letters."""
    due, weight, release = ("d", "w", "r") if letters else ("", "", "")
    return [
        Role("due", f"{_DUE} {due}"),
        Role("weight", f"{_WEIGHT} {weight}"),
        Role("release", f"{_RELEASE} {release}"),
        Role(
            "deadline",
            "deadline deadlines hard_deadline must_finish_by latest_finish deadline_time",
        ),
        Role("family", _FAMILY),
        Role("pause", "pause may_pause can_pause pausable interruptible resumable unterbrechbar"),
        Role("setup", _SETUP, honoured=False),
    ]


#: A row per operation, or per operation and machine. Several columns may name a job together.
#: With ``machine_list`` and ``machine_name``, users say whether a cell can list machines.
OPERATIONS = TableKind(
    "operations",
    [
        Role("job", JOB_TITLES, repeats=True),
        Role("machine", MACHINE_TITLES),
        Role("machine_list", ""),
        Role("machine_name", ""),
        Role("operation", _STEP),
        *_times(),
        Role("base_quantity", "base_quantity base_qty basismenge"),
        Role("setup", _SETUP),
        *(role for role in job_facts() if role.name != "setup"),
        # Cells tell these, since their titles are also those of a project's tasks.
        Role("resource", "", repeats=True),
        Role("amount", ""),
        Role("predecessors", "", repeats=True),
        Role("mode", ""),
    ],
    ["job", "machine machine_list machine_name", "duration time_per_piece"],
    max_rows=MAX_OPERATIONS,
    constraints=rf"{CONSTRAINTS}|(m|machine|time|duration)_?\d+",
    across=True,
)
#: A row per job, with a machine and a time for each step.
STEPS = TableKind(
    "jobs and their steps",
    [
        Role("job", f"{JOB_TITLES} name id"),
        Role("machine", f"{MACHINE_TITLES} m operation op process", repeats=True),
        Role("machine_list", "", repeats=True),
        Role("machine_name", "", repeats=True),
        Role("operation", _STEP),
        *_times(repeats=True),
        *job_facts(),
    ],
    ["machine machine_list machine_name", "duration time_per_piece"],
    max_rows=MAX_OPERATIONS,
    constraints=CONSTRAINTS,
)
#: A row per job, and a column per machine or per step. Those may have any titles.
TIMES = TableKind(
    "times by job and machine",
    [
        Role("job", f"{JOB_TITLES} name id"),
        Role("operation", _STEP),
        Role("machine", "", repeats=True),
        Role("quantity", QUANTITY),
        Role("route", "route routes machine_sequence machine_order", honoured=False),
        *job_facts(letters=False),
    ],
    [],
    max_rows=MAX_OPERATIONS,
    constraints=rf"{CONSTRAINTS}|routing",
)
#: A row per job, with cells that hold a machine and its time, or a list of each.
WRITTEN_ROUTES = TableKind(
    "jobs and their routes",
    [
        Role("job", f"{JOB_TITLES} name id"),
        Role(
            "route", "route routing machine_sequence machine_order sequence operations steps", True
        ),
        Role("duration", _DURATION),
        Role("quantity", QUANTITY),
        *job_facts(letters=False),
    ],
    [],
    max_rows=MAX_OPERATIONS,
    constraints=rf"{CONSTRAINTS}|(.*_)?units?",
)
#: The jobs of one machine.
JOBS = TableKind(
    "jobs",
    [
        Role("job", f"job job_id job_name name {JOB_TITLES} task task_id task_name id j i"),
        *_times(),
        *job_facts(),
        Role("resource", "", repeats=True),
    ],
    ["duration time_per_piece", "due deadline release family weight"],
    max_rows=MAX_JOBS,
    constraints=rf"{CONSTRAINTS}|(machine|work_?cent(er|re)|(work)?station)s?(_.*)?"
    r"|start(_time|_date)?|(m|p|s|time|duration|processing_time)_?\d+|x|y|lat|latitude|lon|lng|longitude",
    across=True,
)
_ENDS = "job job_id id order product part item family group type colour color material"
#: A list of pairs, or a matrix.
SETUPS = TableKind(
    "setups",
    [
        Role("from", with_suffixes("from previous prev before preceding", _ENDS) + " von i job1"),
        Role("to", with_suffixes("to next after following", _ENDS) + " nach j job2"),
        Role("setup", f"{_SETUP} setup_duration sij {DURATION} mins dauer zeit value"),
        Role("unit", "unit units time_unit"),
        Role("machine", MACHINE_TITLES),
    ],
    ["from", "to", "setup"],
    max_rows=(MAX_JOBS + 1) ** 2,
    sheet_names=r"set_?up|change_?over|rustzeit",
    shape=is_matrix,
)
#: A time for each family, whatever came before it.
SETUP_TIMES = replace(
    SETUPS,
    roles=[Role("to", f"{_FAMILY} {_ENDS}"), *SETUPS.roles[2:]],
    required=["to", "setup"],
)
#: Several matrices, with a machine and the family before at the head of each row.
SETUP_ROWS = replace(
    SETUPS,
    roles=[Role("from", f"{SETUPS.roles[0].titles} from_to"), Role("machine", MACHINE_TITLES)],
    required=["from", "machine"],
)
