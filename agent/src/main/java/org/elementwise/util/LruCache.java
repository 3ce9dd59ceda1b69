package org.elementwise.util;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Creates bounded caches that evict the least recently used entry. */
public final class LruCache {
  private static final int INITIAL_CAPACITY = 16;
  private static final float LOAD_FACTOR = 0.75f;

  private LruCache() {}

  /** Returns an empty, synchronized map that holds at most {@code maxEntries} entries. */
  public static <K, V> Map<K, V> create(int maxEntries) {
    return Collections.synchronizedMap(
        new LinkedHashMap<>(INITIAL_CAPACITY, LOAD_FACTOR, /* accessOrder= */ true) {
          @Override
          protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
            return size() > maxEntries;
          }
        });
  }
}
