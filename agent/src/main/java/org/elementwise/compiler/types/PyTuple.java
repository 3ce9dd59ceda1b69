package org.elementwise.compiler.types;

import java.util.AbstractList;
import org.jspecify.annotations.Nullable;

/** Python's {@code tuple}: an immutable list that wraps an array without copying it. */
public class PyTuple extends AbstractList<@Nullable Object> {
  private final @Nullable Object[] items;

  public PyTuple(@Nullable Object... items) {
    this.items = items;
  }

  @Override
  public @Nullable Object get(int index) {
    return items[index];
  }

  @Override
  public int size() {
    return items.length;
  }
}
