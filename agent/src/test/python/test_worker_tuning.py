import gc

from elementwise_runtime import worker_tuning


def test_interpreter_without_gc_freeze_is_supported(monkeypatch):
    """PyPy has neither function."""
    monkeypatch.delattr(gc, "freeze")
    monkeypatch.delattr(gc, "unfreeze")
    frozen_count = gc.get_freeze_count()
    worker_tuning.freeze_gc()
    assert gc.get_freeze_count() == frozen_count
