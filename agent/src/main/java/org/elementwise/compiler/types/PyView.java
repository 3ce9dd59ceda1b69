package org.elementwise.compiler.types;

import org.jspecify.annotations.Nullable;

/**
 * A read-only collection that produces its items on demand: a Python {@code range}, or the keys,
 * values or items of a dict.
 */
public interface PyView extends Iterable<@Nullable Object> {
  long size();

  boolean contains(@Nullable Object item);
}
