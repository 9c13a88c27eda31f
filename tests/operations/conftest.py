import shutil
from contextlib import closing

import pytest
from argon2 import PasswordHasher, profiles

from monitor.services.access import OPERATOR
from monitor.services.accounts import passwords
from monitor.services.operations.backup import back_up, restore
from monitor.services.studies import open_database, open_study
from tests.frozen.sample import sample_database


@pytest.fixture(autouse=True, scope="package")
def _cheap_hashes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(passwords, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))
        yield


@pytest.fixture(scope="package")
def sample_backup(tmp_path_factory, _cheap_hashes):
    folder = tmp_path_factory.mktemp("sample")
    with closing(open_database(folder / "sample.db")) as database:
        sample_database(database)
        back_up(database, OPERATOR, folder / "backup.db")
    return folder / "backup.db"


@pytest.fixture
def sample(sample_backup, tmp_path):
    """The sample study, in a SQLite database of the test's own."""
    with closing(open_database(shutil.copy(sample_backup, tmp_path / "sample.db"))) as database:
        yield open_study(database, OPERATOR, "trial")


@pytest.fixture
def any_sample(sample_backup, any_database):
    restore(any_database, OPERATOR, sample_backup)
    return open_study(any_database, OPERATOR, "trial")
