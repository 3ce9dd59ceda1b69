package org.elementwise.compiler.types;

import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A member of an {@code enum.Enum}.
 *
 * @param classId distinguishes the enum classes of one UDF
 * @param hasMixin whether the member is also a str or an int, and so compares like its value
 */
public record PyEnumMember(long classId, String name, @Nullable Object value, boolean hasMixin)
    implements PyObject {
  public boolean isSameMember(@Nullable Object other) {
    return other instanceof PyEnumMember member
        && classId == member.classId
        && name.equals(member.name);
  }

  @Override
  public @Nullable Object getAttribute(String attributeName) {
    Fallback.require(attributeName.equals("name") || attributeName.equals("value"));
    return attributeName.equals("name") ? name : value;
  }

  @Override
  public boolean isTruthy() {
    return !hasMixin || !("".equals(value) || Long.valueOf(0).equals(value));
  }

  @Override
  public boolean isEqualTo(Object other) {
    return hasMixin ? PyComparisons.areEqual(value, other) : isSameMember(other);
  }

  @Override
  public Object toHashKey() {
    return hasMixin ? Objects.requireNonNull(value) : Map.entry(classId, name);
  }
}
