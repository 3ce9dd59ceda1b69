package org.elementwise.backport;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The superclass of every record after the build has rewritten it for Java 8, in place of {@link
 * Record}. It implements {@code equals}, {@code hashCode} and {@code toString} by reflection,
 * because the methods that javac generates need a bootstrap method that Java 8 lacks.
 */
public abstract class RecordBackport {
  private static final ClassValue<Field[]> COMPONENT_FIELDS =
      new ClassValue<>() {
        @Override
        protected Field[] computeValue(Class<?> type) {
          Field[] fields =
              Stream.of(type.getDeclaredFields())
                  .filter(field -> !Modifier.isStatic(field.getModifiers()))
                  .toArray(Field[]::new);
          AccessibleObject.setAccessible(fields, true);
          return fields;
        }
      };

  protected RecordBackport() {}

  @Override
  @SuppressWarnings("EqualsGetClass") // A record is final.
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other != null
            && getClass() == other.getClass()
            && Arrays.equals(getComponentValues(), ((RecordBackport) other).getComponentValues()));
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(getComponentValues());
  }

  @Override
  public String toString() {
    return getClass().getSimpleName() + Arrays.toString(getComponentValues());
  }

  private Object[] getComponentValues() {
    Field[] fields = COMPONENT_FIELDS.get(getClass());
    Object[] values = new Object[fields.length];
    for (int i = 0; i < fields.length; i++) {
      try {
        values[i] = fields[i].get(this);
      } catch (IllegalAccessException e) {
        throw new LinkageError(fields[i].toString(), e);
      }
    }
    return values;
  }
}
