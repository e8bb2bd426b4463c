"""Registers scheduling: its file formats, its arms and its generators."""

from dataclasses import replace
from functools import partial

import numpy as np

from portfolio.core.arm import Solution
from portfolio.core.problem import Problem
from portfolio.problems.family import Family, Format
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats import (
    choices,
    project_layouts,
    shop_reading,
    shop_recognising,
    table_layouts,
    tardiness_layouts,
)
from portfolio.problems.scheduling.generators import one_machine, plants, projects, shops
from portfolio.problems.scheduling.problem import SchedulingProblem
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.specialists import SPECIALISTS


def _shop_format(name: str, summary: str) -> Format:
    recognises = partial(shop_recognising.recognises, name)
    read = partial(shop_reading.read, name)
    layouts = table_layouts.SHOPS_ON_REQUEST
    return Format(name, summary, recognises, read, "a shop", ["instance"], layouts)


_FORMATS = [
    Format(
        "psplib",
        "PSPLIB .sm, and .mm with modes",
        project_layouts.recognises_psplib,
        project_layouts.read_psplib,
        "a project",
    ),
    Format(
        "rcpspmax",
        "ProGen/max .sch, with minimum and maximum lags",
        project_layouts.recognises_progen,
        project_layouts.read_progen,
        "a project",
    ),
    Format(
        "patterson",
        "Patterson .rcp",
        project_layouts.recognises_patterson,
        project_layouts.read_patterson,
        "a project",
    ),
    Format.of_tables(
        "tasks",
        "a table of task,duration,predecessors and resources",
        table_layouts.PROJECTS,
        "a project",
    ),
    Format(
        "wtsds",
        "weighted tardiness with setups, in Cicirello's layout",
        tardiness_layouts.recognises_wtsds,
        tardiness_layouts.read_wtsds,
        "this layout",
    ),
    Format(
        "tardiness",
        "weighted tardiness in the OR-Library's layout, with --jobs",
        tardiness_layouts.recognises_library,
        tardiness_layouts.read_library,
        "this layout",
        ["jobs", "instance"],
    ),
    Format.of_tables(
        "due-dates",
        "a table of job,duration,due,weight, perhaps with one of setups",
        table_layouts.JOB_LISTS,
        "a table of jobs",
        ["setups"],
    ),
    _shop_format("jobshop", "job shop, in the standard layout or Taillard's"),
    _shop_format("fjsp", "flexible job shop (.fjs), with machines from 0 or 1"),
    Format.of_tables(
        "operations",
        "a table of job,machine,duration, or tables of times and routes",
        table_layouts.SHOPS,
        "a shop",
    ),
    _shop_format("flowshop", "permutation flow shop, in Taillard's layout or VRF's"),
]


def _with_common_options(format: Format) -> Format:
    of_tables = (*choices.TABLE_OPTIONS, *(["setups"] if format.states == "a shop" else []))
    own = (*format.options, *choices.OPTIONS, *(of_tables if format.layouts else ()))
    return replace(format, options=own)


def _solution_from_format_1(problem: Problem[SchedulingData], solution: Solution) -> Solution:
    """Return a solution in today's layout. One that has it already, as shops' do, is unchanged."""
    data = problem.data
    if data.is_project and len(solution) == data.num_tasks:
        # It held only the starts, counted from the release.
        return Schedule.from_starts(data, solution + data.release).to_solution()
    if data.kind == "tardiness" and len(solution) == 2 * data.num_tasks:
        order, start = np.split(solution, 2)
        return Schedule.from_starts(data, start, position=order.argsort()).to_solution()
    return solution


FAMILY = Family(
    name=SchedulingProblem.family,
    data_type=SchedulingData,
    problem=SchedulingProblem,
    formats=list(map(_with_common_options, _FORMATS)),
    adjusted=choices.with_choices,
    line_ups={specialist.title: specialist.arms for specialist in SPECIALISTS},
    generators={
        "rcpsp": projects.generate_rcpsp,
        "rcpspmax": projects.generate_rcpspmax,
        "tardiness": one_machine.generate_tardiness,
        "jobshop": shops.generate_jobshop,
        "fjsp": shops.generate_fjsp,
        "hybrid": shops.generate_hybrid,
        "flowshop": shops.generate_flowshop,
        "multimode": projects.generate_multimode,
        "plant": plants.generate_plant,
    },
    solution_from_format_1=_solution_from_format_1,
)
