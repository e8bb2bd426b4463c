"""What a report shows of a schedule: the plan, then its load, then its details."""

from functools import partial

import numpy as np

from portfolio.core.charts import MOST_SHAPES, Chart, Hint, height_for_lanes
from portfolio.core.topics import TextRows, Topic
from portfolio.io.listings import Listing, written
from portfolio.problems.scheduling.handout import drawing, listings
from portfolio.problems.scheduling.handout.pictures import gantt_of, profiles_of, time_axis
from portfolio.problems.scheduling.handout.timeline import Timeline
from portfolio.problems.scheduling.handout.usage import Usage, usages
from portfolio.problems.scheduling.handout.views import BAR_HEIGHT, View, close_ups
from portfolio.problems.scheduling.handout.wording import jobs_word, length_of_time
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.time_charts import date_at

_MOST_PROFILES = 20
_MOST_LOADS = 30
#: So many late orders stand on the first page. The table of all orders has the rest.
_MOST_LATE = 15


def topics_of(schedule: Schedule) -> list[Topic]:
    timeline = Timeline(schedule)
    whole = View.whole(gantt_of(timeline))
    orders = listings.order_listing(timeline)
    tasks = listings.task_listing(timeline)
    chart = _gantt_chart("solution", "The schedule", whole, tasks)
    plan = Topic(charts=[chart], tables=_late_orders(schedule, orders))
    return [plan, *_load(timeline), _details(timeline, whole, orders, tasks)]


def _late_orders(schedule: Schedule, orders: Listing) -> dict[str, TextRows]:
    tardiness = schedule.tardiness
    late = np.count_nonzero(tardiness)
    if not late:
        return {}
    worst = (-tardiness).argsort(kind="stable")[: min(late, _MOST_LATE)]
    title = f"Late {jobs_word(schedule.data)}"
    if late > _MOST_LATE:
        title += f" (the worst {_MOST_LATE} of {late})"
    return {title: orders.without({"Release", "Start", "Status"}).only(worst.tolist()).text_rows()}


def _load(timeline: Timeline) -> list[Topic]:
    """Return the topic on machines and resources, if there are any."""
    schedule = timeline.schedule
    data = timeline.data
    used = usages(timeline)
    facts = {}
    charts = []
    tables = {}
    if len(used) > 1:
        facts["bottleneck"] = _bottleneck(used[0])
        charts.append(_load_chart(used))
    if used:
        tables["Load"] = listings.load_listing(data, used).text_rows()
    if schedule.setup.any():
        in_all = length_of_time(data, int(schedule.setup.sum()))
        facts["setups"] = f"{np.count_nonzero(schedule.setup)}, taking {in_all}"
    if data.resources:
        charts.append(_profiles_chart(timeline))
    if data.stocks:
        stocks = listings.stock_listing(schedule)
        tables["Resources that are used up"] = stocks.text_rows()
        rows = zip(*stocks.columns.values(), strict=True)
        exhausted = [str(name) for name, taken, available in rows if taken == available]
        if exhausted:
            facts["nothing left of"] = ", ".join(exhausted)
    return [Topic("Load and bottleneck", facts, charts, tables)] if tables else []


def _bottleneck(busiest: Usage) -> str:
    text = f"{busiest.name}, the busiest, at {busiest.share:.0%} of its working time"
    if busiest.setups:
        text += f"; {busiest.setups / (busiest.work + busiest.setups):.0%} of that is setups"
    return text


def _load_chart(used: list[Usage]) -> Chart:
    title = "How busy each is, from the schedule's start to its end"
    if len(used) > _MOST_LOADS:
        title += f" (the busiest {_MOST_LOADS})"
    shown = used[:_MOST_LOADS]
    height = height_for_lanes(len(shown), 0.2)
    return Chart("load", title, partial(drawing.draw_load, shown), height)


def _profiles_chart(timeline: Timeline) -> Chart:
    profiles = profiles_of(timeline)
    title = "Resources in use"
    if len(profiles) > _MOST_PROFILES:
        title += f" (the first {_MOST_PROFILES})"
    shown = profiles[:_MOST_PROFILES]
    draw = partial(drawing.draw_profiles, shown, time_axis(timeline))
    return Chart("resources", title, draw, height_for_lanes(len(shown), 0.5))


def _details(timeline: Timeline, whole: View, orders: Listing, tasks: Listing) -> Topic:
    schedule = timeline.schedule
    views, show_all = close_ups(whole, gantt_of(timeline, is_close_up=True))
    charts = [
        _gantt_chart(f"detail-{number}", _close_up_title(view), view, tasks)
        for number, view in enumerate(views, 1)
    ]
    facts = {} if show_all else {"close-ups": "of the start only; schedule.csv has every task"}
    tables = {}
    if schedule.data.is_shop:
        tables["Orders"] = orders.text_rows()
        # What the table of orders says already would make this one too wide for a page.
        repeated = orders.columns.keys() - {"Job", "Start", "End", "Status"}
        tasks = tasks.without({"Position", *repeated})
    tables["Schedule"] = tasks.only(listings.in_time_order(schedule).tolist()).text_rows()
    return Topic("The schedule in detail", facts, charts, tables)


def _close_up_title(view: View) -> str:
    gantt = view.gantt
    if not gantt.by_machine:
        return f"Rows {view.lanes.start + 1} to {view.lanes.stop} of {len(gantt.lanes)}"
    ends = [date_at(each) if gantt.axis.has_dates else each for each in (view.start, view.end)]
    return "From " + " to ".join(map(written, ends))


def _gantt_chart(name: str, title: str, view: View, tasks: Listing) -> Chart:
    draw = partial(drawing.draw_gantt, view)
    return Chart(name, title, draw, view.inches, hints=partial(_hints, view, tasks))


def _hints(view: View, tasks: Listing) -> list[Hint]:
    """Return each bar's row of the schedule, unless the bars are too many to point at."""
    if len(view.bars.owner) > MOST_SHAPES:
        return []
    hints = []
    for task, start, end in zip(*view.bars, strict=True):
        text = tasks.row_in_lines(task)
        lane = view.gantt.lane[task]
        hints.append(Hint(start, lane - BAR_HEIGHT / 2, end, lane + BAR_HEIGHT / 2, text))
    return hints
