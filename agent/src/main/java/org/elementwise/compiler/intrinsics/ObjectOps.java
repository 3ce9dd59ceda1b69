package org.elementwise.compiler.intrinsics;

import java.util.Objects;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyComparisons;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyEnumMember;
import org.elementwise.compiler.types.PyObject;
import org.elementwise.compiler.types.PyPattern;
import org.elementwise.compiler.types.PyRow;
import org.elementwise.compiler.types.PyTuple;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} that apply to any {@link PyObject}, and the attribute
 * built-ins.
 */
public final class ObjectOps {
  private ObjectOps() {}

  @Intrinsic("field")
  public static @Nullable Object getAttribute(PyObject object, String name) {
    return object.getAttribute(name);
  }

  /** Evaluates {@code getattr(row, name, defaultValue)}. */
  @Intrinsic("getattr")
  public static @Nullable Object getFieldOrDefault(
      @Nullable Object receiver, String name, @Nullable Object defaultValue) {
    return hasField(receiver, name)
        ? RowOps.getFieldByAttribute((PyRow) Objects.requireNonNull(receiver), name)
        : defaultValue;
  }

  /** Supports a Row and None. */
  @Intrinsic("hasattr")
  public static boolean hasField(@Nullable Object receiver, String name) {
    Fallback.require(
        (receiver == null || receiver instanceof PyRow) && !RowOps.isClassAttribute(name));
    return receiver instanceof PyRow row && row.findFieldIndex(name) >= 0;
  }

  /**
   * {@linkplain Fallback Falls back} to Python unless {@code receiver} is known to have the
   * attribute.
   *
   * @param typeNames the types that have it in the worker's Python
   */
  @Intrinsic("require attribute")
  public static boolean requireAttribute(
      @Nullable Object receiver, String name, PyTuple typeNames) {
    Fallback.require(
        typeNames.contains(ComparisonOps.getTypeName(receiver)) || hasField(receiver, name));
    return true;
  }

  @Intrinsic("is")
  public static boolean isSameMember(@Nullable Object value, PyEnumMember member) {
    return member.isSameMember(value);
  }

  /** Evaluates {@code EnumClass(value)}. */
  @Intrinsic("enum by value")
  public static PyEnumMember findMemberByValue(PyTuple members, @Nullable Object value) {
    Fallback.require(!(value instanceof PyObject));
    for (Object item : members) {
      if (item instanceof PyEnumMember member && PyComparisons.areEqual(member.value(), value)) {
        return member;
      }
    }
    throw ErrorClass.VALUE_ERROR.getError();
  }

  /**
   * Returns the pattern that the frontend prepared for {@code source}, a regular expression or a
   * date format that is not known until run time. {@linkplain Fallback Falls back} to Python if
   * there is none.
   */
  @Intrinsic("computed pattern")
  public static PyPattern findPattern(PyDict patternsBySource, @Nullable Object source) {
    if ((source instanceof PyPattern ? source : patternsBySource.getOrDefault(source, null))
        instanceof PyPattern pattern) {
      return pattern;
    }
    throw Fallback.getException();
  }
}
