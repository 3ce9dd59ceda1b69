package org.elementwise.backport;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;

/** Backports of {@link Set} methods that were added after Java 8. */
public final class SetBackport {
  private SetBackport() {}

  public static <E> Set<E> of(E e1) {
    return Collections.singleton(e1);
  }

  public static <E> Set<E> of(E e1, E e2, E e3, E e4) {
    return copyOf(Arrays.asList(e1, e2, e3, e4));
  }

  public static <E> Set<E> of(E e1, E e2, E e3, E e4, E e5) {
    return copyOf(Arrays.asList(e1, e2, e3, e4, e5));
  }

  public static <E> Set<E> copyOf(Collection<? extends E> elements) {
    return Collections.unmodifiableSet(new LinkedHashSet<>(elements));
  }
}
