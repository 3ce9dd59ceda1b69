package org.elementwise.compiler.runtime;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.elementwise.compiler.types.Fallback;
import org.jspecify.annotations.Nullable;

/**
 * Computes the order of a map that a pickled UDF returns. Spark's unpickler reads a dict into a
 * {@link HashMap}, so the order depends on the table's size and on the order of insertion.
 */
final class PickledDictOrder {
  /** Python pickles a larger dict in several batches, each of which may resize the table. */
  private static final int MAX_BATCH_SIZE = 1000;

  private PickledDictOrder() {}

  /** Returns {@code keys}, which are in the dict's order, in the order of Spark's map. */
  static List<@Nullable Object> reorderKeys(List<@Nullable Object> keys) {
    Fallback.require(keys.size() < MAX_BATCH_SIZE);
    // The unpickler pops a batch from its stack into one map, and adds that map to an empty one.
    Map<@Nullable Object, @Nullable Object> batch = new HashMap<>();
    for (int index = keys.size() - 1; index >= 0; index--) {
      Object key = keys.get(index);
      batch.put(
          key instanceof Long number && number == number.intValue()
              ? (Object) number.intValue()
              : key,
          key);
    }
    Map<@Nullable Object, @Nullable Object> dict = new HashMap<>(0);
    dict.putAll(batch);
    return new ArrayList<>(dict.values());
  }
}
