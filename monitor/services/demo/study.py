"""The demo's study, made by the same imports and refresh as any other."""

from monitor.readers.options import ReadOptions
from monitor.readers.read import read_records
from monitor.services.access import OPERATOR, Study, now
from monitor.services.demo.calibration import add_open_round
from monitor.services.demo.review import hold_meetings
from monitor.services.demo.simulation import CALIBRATION_SET, CODEBOOK, simulate
from monitor.services.ingest import ImportPlan, ingest
from monitor.services.refresh import refresh
from monitor.services.studies import create_study
from monitor.store.database import Database

NAME = "Support messages (simulated)"


def build_demo(database: Database) -> Study:
    study = create_study(database, OPERATOR, NAME)
    simulation = simulate(now())
    for rows, plan in (
        (simulation.production, ImportPlan("simulated ratings")),
        (simulation.calibration, ImportPlan("simulated calibration rounds", calibration_set=CALIBRATION_SET)),
    ):
        ingest(study, read_records(rows, ReadOptions(), CODEBOOK, name=plan.source), plan)
    add_open_round(study, simulation.calibration)
    hold_meetings(study)
    refresh(study)
    return study
