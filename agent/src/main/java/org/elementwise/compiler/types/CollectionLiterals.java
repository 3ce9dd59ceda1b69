package org.elementwise.compiler.types;

import java.util.ArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies list, dict and set literals. The compiler of Python UDFs stores a literal whose items are
 * all constants, such as {@code [1, 2]}, as one constant, so each UDF call that may mutate it needs
 * its own copy.
 */
public final class CollectionLiterals {
  private CollectionLiterals() {}

  /**
   * Returns a copy of {@code literal} and of the mutable collections nested in it.
   *
   * @param allocationListener is called with each list, dict and set before it is copied, to count
   *     it toward the memory limit of the UDF call
   */
  public static @Nullable Object deepCopy(
      @Nullable Object literal, Consumer<Object> allocationListener) {
    if (literal instanceof ArrayList || literal instanceof PyDict || literal instanceof PySet) {
      allocationListener.accept(literal);
    }
    if (literal instanceof ArrayList<?> list) {
      ArrayList<@Nullable Object> copy = new ArrayList<>();
      list.forEach(item -> copy.add(deepCopy(item, allocationListener)));
      return copy;
    }
    if (literal instanceof PyDict dict) {
      return dict.copy(value -> deepCopy(value, allocationListener));
    }
    return literal instanceof PySet set && !set.isFrozen()
        ? new PySet(set.getUnorderedItems(), /* isFrozen= */ false)
        : literal;
  }
}
