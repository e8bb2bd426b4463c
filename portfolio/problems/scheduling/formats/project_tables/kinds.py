"""The tables that state a project, and the roles of their columns."""

from dataclasses import replace

from portfolio.io.tables.roles import Role, TableKind
from portfolio.io.tables.titles import with_suffixes
from portfolio.problems.scheduling.limits import MAX_ACTIVITIES

ESTIMATES = ("optimistic", "most_likely", "pessimistic")
_IDS = with_suffixes("task activity act job", "id no nr number code")


def _times(words: str) -> str:
    return with_suffixes(words, "time duration estimate time_estimate")


def _linked(words: str) -> str:
    """Return the titles of a column of links, such as ``immediate_predecessor_ids``."""
    endings = "id ids activity activities task tasks job jobs list name names"
    plain = with_suffixes(words, endings).split()
    prefixes = ("", "immediate_", "direct_", "required_", "task_", "activity_")
    return " ".join(prefix + title for prefix in prefixes for title in plain)


_LINK_TYPE = Role(
    "link_type", with_suffixes("link relationship relation dependency predecessor", "type")
)
_LAG = Role("lag", "lag lags lag_time time_lag lead_lag lag_lead")
_AMOUNT = Role(
    "amount",
    "resource_units assignment_units units_required resource_quantity resource_qty resource_amount "
    "resource_demand demand units",
    repeats=True,
)

TASKS = TableKind(
    "tasks",
    [
        Role(
            "task",
            "task activity task_name activity_name name job task_id activity_id id tasks "
            "activities job_name vorgangsname vorgang aufgabe nom_de_la_tache tache nom "
            "nombre_de_tarea tarea actividad nombre atividade title primary_column primary "
            "task_description activity_description description work_package step node event item "
            "index",
        ),
        Role("id", f"id {_IDS} no nr number code label symbol letter row_number s_no sr_no sl_no"),
        Role(
            "duration",
            "duration processing_time process_time proc_time run_time time dur processing hours "
            "minutes days length durations weeks months working_days dauer duree duracion duracao "
            + _times("task activity original planned expected estimated est normal completion")
            + " time_required required_time time_estimate duration_estimate estimate te",
        ),
        Role("optimistic", _times("optimistic") + " best_case min minimum opt a o to"),
        Role("most_likely", _times("most_likely most_probable likely realistic") + " ml m tm"),
        Role("pessimistic", _times("pessimistic") + " worst_case max maximum pess b p tp"),
        Role(
            "predecessors",
            "predecessor_details "
            + _linked("predecessors predecessor preds pred")
            + " depends_on dependencies depends after prerequisites "
            + _linked("preceding previous prior prerequisite dependency precedence precedent")
            + " precedents preceded_by immediately_preceded_by must_follow follows dependent_on "
            "blocked_by deps requires vorganger vorgaenger predecesseurs predecesoras "
            "predecesores predecessoras",
            repeats=True,
        ),
        Role(
            "successors",
            "successor_details "
            + _linked("successors successor succs succ succeeding following next")
            + " followed_by precedes must_precede blocks nachfolger successeurs sucesoras",
            repeats=True,
        ),
        _LINK_TYPE,
        _LAG,
        Role("unit", "unit units time_unit duration_unit duration_units unit_of_time uom einheit"),
        Role("level", "outline_level level indent indent_level wbs_level gliederungsebene"),
        Role("parent", with_suffixes("parent parent_task", "id name")),
        Role("wbs", "outline_number wbs wbs_code wbs_no wbs_number outline psp_code edt"),
        Role("summary", "summary is_summary summary_task sammelvorgang"),
        Role("milestone", "milestone is_milestone meilenstein"),
        Role(
            "resource",
            "resource_names resources resource resource_name assigned_resources resources_required "
            "required_resources resource_ids resource_initials ressourcennamen ressourcen "
            "noms_ressources nombres_de_los_recursos recursos",
            repeats=True,
        ),
        _AMOUNT,
        Role("release", "release release_date release_time start_no_earlier_than not_before"),
        Role("due", "due due_date"),
        Role("deadline", "deadline finish_no_later_than stichtag"),
        Role("mode", "mode mode_no mode_number mode_id modus"),
        Role("pause", "pause may_pause can_pause interruptible"),
        Role("weight", ""),
    ],
    ["task id wbs", "duration most_likely", "predecessors successors"],
    across=True,
    max_rows=MAX_ACTIVITIES + 1,  # one is the row of capacities
    constraints=r"(.*_)?constraint(_.*)?|einschrankungs.*|must_(start|finish).*|lead(_time)?"
    r"|(.*_)?(delay|overlap|dependency|dependencies)|wait(ing)?_time",
)
#: Tasks whose links stand in a table of their own.
TASK_LIST = replace(
    TASKS, required=TASKS.required[:-1], sheet_names=r"(^|_)(tasks?|activit(y|ies))(_|$)"
)
LINKS = TableKind(
    "links",
    [
        Role("predecessor", with_suffixes("predecessor pred from from_task before depends_on")),
        Role("successor", with_suffixes("successor succ to to_task after task activity")),
        Role("link_type", f"{_LINK_TYPE.titles} type"),
        _LAG,
    ],
    ["predecessor", "successor"],
    sheet_names=r"links|dependenc|relation|preced|taskpred",
    constraints=r"max(imum)?(_.*)?|delay|lead(_time)?|offset|gap",
)
RESOURCES = TableKind(
    "resources",
    [
        Role(
            "resource",
            "resource resource_name name resources ressource ressourcenname trade crew team role "
            "skill equipment machine person resource_type resource_id index",
        ),
        Role("id", "id resource_id initials code"),
        Role(
            "capacity",
            "capacity max_units maximum_units max_capacity available availability units_available "
            "available_units limit max maximum kapazitat max_einheiten units count quantity qty "
            "amount number headcount size",
        ),
        Role("type", "type resource_type kind art"),
        Role("renewable", "renewable"),
    ],
    ["resource", "capacity"],
    sheet_names=r"res+ource|capacit|^rsrc",
    constraints=r"shifts?|holidays?|days_off|vacation|from|to|until|non_?renewable|efficiency",
)
#: GanttProject lists these under the tasks. Each is one person.
PEOPLE = replace(RESOURCES, required=["resource"])
ASSIGNMENTS = TableKind(
    "assignments",
    [
        Role("task", f"{_IDS} task activity task_name activity_name"),
        Role("resource", "resource_name resource resource_id"),
        Role("amount", f"{_AMOUNT.titles} amount quantity qty"),
    ],
    ["task", "resource"],
    sheet_names=r"assignment|taskrsrc",
    constraints=r".*units.*|(.*_)?delay",
)
