from aftermath.operations.deleting import Deletion
from aftermath.runs.models import Recording
from support.logs import replayed


def test_deleted_logs_can_be_imported_again(logs):
    Deletion(run=replayed(logs.hijacked).runs[0]).carry_out()

    assert not Recording.objects.exists()
    assert replayed(logs.hijacked).added == 1
