"""Routing: tours of one vehicle, and routes for a fleet with capacities and time windows."""

from portfolio.core.options import Option

READING_OPTIONS = (
    Option("open", "flag", "A path, or routes, that do not return."),
    Option("start", "text", "The first stop, or the depot.", "STOP"),
    Option("end", "text", "The last stop; this implies --open.", "STOP"),
    Option("no_road", "text", "The value that forbids a leg in a table.", "VALUE|none"),
    Option("vehicles", "whole", "How many vehicles may be used.", "N"),
    Option("capacity", "text", "Of each vehicle: 1200, 1.2t, or weight=1200,pallets=8.", "C"),
    Option("speed", "text", "Gives travel times from distances: 40 for km/h, or 25mph.", "V"),
)
GENERATING_OPTIONS = (
    Option("clustered", "flag", "Put the stops in clusters (tsp, vrp)."),
    Option("windows", "flag", "Add opening hours, shifts and travel times (vrp)."),
    Option("mixed", "flag", "Two kinds of vehicle and of load, and fixed costs (vrp)."),
    Option("depots", "whole", "For vrp. Default: 1.", "N"),
    Option("layout", "text", "For vrp: tables (default), vrplib, solomon or tsptw.", "NAME"),
)
