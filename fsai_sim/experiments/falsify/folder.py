"""The folder of `fsai falsify`."""

from fsai_sim.experiments.tune.folder import JOURNAL, SearchFolder
from fsai_sim.support.run_folder import File


class FalsifyFolder(SearchFolder):
    final_files = "falsify.html", "junit.xml", "trials.csv", "regression.yaml"
    stale = *final_files, "failures", JOURNAL
    page = File("falsify.html")
    junit = File("junit.xml")
    trials_table = File("trials.csv")
    regression = File("regression.yaml")
    failures = File("failures")
