package org.elementwise.backport;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;

/** Backports of {@link List} methods that were added after Java 8. */
public final class ListBackport {
  private ListBackport() {}

  public static <E> List<E> of() {
    return Collections.emptyList();
  }

  public static <E> List<E> of(E e1) {
    return Collections.singletonList(e1);
  }

  public static <E> List<E> of(E e1, E e2) {
    return copyOf(Arrays.asList(e1, e2));
  }

  public static <E> List<E> of(E e1, E e2, E e3) {
    return copyOf(Arrays.asList(e1, e2, e3));
  }

  public static <E> List<E> of(E e1, E e2, E e3, E e4, E e5, E e6) {
    return copyOf(Arrays.asList(e1, e2, e3, e4, e5, e6));
  }

  public static <E> List<E> of(E[] elements) {
    return copyOf(Arrays.asList(elements));
  }

  public static <E> List<E> copyOf(Collection<? extends E> elements) {
    return Collections.unmodifiableList(new ArrayList<>(elements));
  }

  public static <T> T[] toArray(List<?> list, IntFunction<T[]> generator) {
    return list.toArray(generator.apply(0));
  }
}
