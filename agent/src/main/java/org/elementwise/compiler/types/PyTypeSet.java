package org.elementwise.compiler.types;

import java.lang.invoke.MethodType;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Operations on sets of {@link PyType}, the compiler's static types. A set is an int in which the
 * bit {@link PyType#ordinal} is set for each type that a value may have.
 */
public final class PyTypeSet {
  /** All Python types. It does not include {@link #UNBOUND}. */
  public static final int ANY = (1 << PyType.values().length) - 1;

  /** The additional bit for a variable that may not have been assigned. */
  public static final int UNBOUND = ANY + 1;

  public static final int NUMBERS = of(PyType.BOOL) | of(PyType.INT) | of(PyType.FLOAT);
  public static final int MUTABLE = of(PyType.LIST) | of(PyType.DICT) | of(PyType.SET);

  /** The types whose heap size depends on their length. */
  public static final int VARIABLE_SIZE =
      MUTABLE | of(PyType.STR) | of(PyType.TUPLE) | of(PyType.BYTES);

  private static final int MAX_DESCRIBED_TYPES = 3;

  private PyTypeSet() {}

  public static int of(PyType type) {
    return 1 << type.ordinal();
  }

  /** Returns the types of the Python values that a Java variable of {@code javaType} can hold. */
  public static int ofJavaType(Class<?> javaType) {
    if (javaType == Object.class) {
      return ANY;
    }
    return streamTypes(ANY)
        .filter(type -> toBoxedClass(javaType).isAssignableFrom(type.javaClass))
        .mapToInt(PyTypeSet::of)
        .sum();
  }

  /** Returns, for each of {@code values}, the set that contains only the type of that value. */
  public static int[] ofEachValue(List<?> values) {
    return values.stream().map(PyType::of).mapToInt(PyTypeSet::of).toArray();
  }

  /** Returns the types of the list or tuple items or dict values in {@code value}, recursively. */
  public static int ofNestedItems(@Nullable Object value) {
    int types = 0;
    if ((value instanceof PyDict dict ? dict.values() : value) instanceof Iterable<?> items) {
      for (Object item : items) {
        types |= of(PyType.of(item)) | ofNestedItems(item);
      }
    }
    return types;
  }

  /** Returns the wrapper class of a primitive {@code javaType}, or else {@code javaType} itself. */
  public static Class<?> toBoxedClass(Class<?> javaType) {
    return MethodType.methodType(javaType).wrap().returnType();
  }

  public static int union(int leftTypes, int rightTypes) {
    return leftTypes | rightTypes;
  }

  public static boolean isSubset(int types, int supersetTypes) {
    return (types & ~supersetTypes) == 0;
  }

  /**
   * Returns a string such as "int or float" for messages. None is named only if it is the only
   * type.
   */
  public static String describeTypes(int types) {
    int describedTypes = types == of(PyType.NONE) ? types : types & ~of(PyType.NONE);
    return Integer.bitCount(describedTypes) > MAX_DESCRIBED_TYPES
        ? "any"
        : streamTypes(describedTypes)
            .map(type -> type.pythonName)
            .collect(Collectors.joining(" or "));
  }

  private static Stream<PyType> streamTypes(int types) {
    return Stream.of(PyType.values()).filter(type -> (types & of(type)) != 0);
  }
}
