"""The words by which a column or a sheet shows that it would change any problem."""

#: Found in the key of such a column's title. It is refused unless it has a role.
CONSTRAINT_TITLES = (
    r"(^|_)((time)?windows?|tw|earliest|latest|ready(time)?|released?(date|time)?|deadlines?"
    r"|due(date|time)?|demands?|capacity|setups?|changeover|predecessors?|successors?|depends"
    r"|precedence|lags?|available|availability|opens|closes|opening|closing|not_(before|after)"
    r"|service_?(time|duration)|(open|close|arrival)_?time|time_(from|to|slot))\d*(_|$)"
    r"|^(open|close|service|load|vehicles?|arrival)$"
)
#: Found in the key of such a sheet's name. It is refused unless it is read.
CONSTRAINT_SHEETS = (
    r"(^|_)(set_?ups?|change_?overs?|shifts?|calendars?|holidays?|down_?times?|maintenance"
    r"|resources?|capacit(y|ies)|operators?|crews?|machines|vehicles?|vans?|trucks?|fleet"
    r"|rosters?|over_?time|working|work_(times?|week)|availability|absences?|outages?|breaks|skills?|tools|bom"
    r"|schicht\w*|\w*kalender|wartung|feiertage|urlaub|rustzeiten"
    r"|demands?|windows|constraints?|precedences?|dependenc(y|ies)|links|distances?|matrix)(_|$)"
)
