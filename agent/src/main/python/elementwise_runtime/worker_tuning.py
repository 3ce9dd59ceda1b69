"""Reduces two fixed costs that a reused PySpark worker pays for every task.

The Java agent starts its own pool of PySpark workers, so these changes do not affect the workers that run the
application's other Python code.
"""

from __future__ import annotations

import gc
import re
import sys
from zipimport import zipimporter

SPARK_ARCHIVE_PATTERN = re.compile(r"(pyspark\.zip|py4j-[^/\\]*\.zip|spark-core_[^/\\]*\.jar)$")

_module_count_at_last_freeze = 0


def drop_spark_importers() -> None:
    """Remove the cached importers of Spark's archives, which never change.

    PySpark invalidates import caches before each task, which makes each importer reread its archive's index.
    """
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimporter) and SPARK_ARCHIVE_PATTERN.search(importer.archive):
            del sys.path_importer_cache[path]


def freeze_gc() -> None:
    """Exclude the objects of imported modules from the full garbage collection that follows each task.

    Call it before a task unpickles any user objects, which must stay collectable. It freezes again only when
    the number of modules has grown by 20%.
    """
    global _module_count_at_last_freeze
    if hasattr(gc, "freeze") and len(sys.modules) > 1.2 * _module_count_at_last_freeze:  # PyPy has no freeze.
        _module_count_at_last_freeze = len(sys.modules)
        gc.unfreeze()
        gc.collect()
        gc.freeze()
