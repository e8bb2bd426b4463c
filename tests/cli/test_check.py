import json

from support import write


def test_check_gives_every_objective_of_a_schedule(cli, tmp_path):
    jobs = write(tmp_path, "jobs.csv", "job,duration,due,weight\nA,2,2,1\nB,3,4,2\n")
    schedule = write(tmp_path, "plan.csv", "job,start\nA,0\nB,2\n")
    status, out, _ = cli("check", jobs, schedule, "--json")
    verdict = json.loads(out)
    # B ends at 5, which is 1 late at a weight of 2.
    assert (status, verdict["valid"], verdict["cost"]) == (0, True, 2)
    assert (verdict["objectives"]["makespan"], verdict["objectives"]["max-lateness"]) == (5, 1)
