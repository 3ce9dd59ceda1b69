package org.elementwise.shims;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The constructor or method of the running Spark build that matches a {@link ReflectiveMember}. A
 * constructor may have more parameters than the expected signature, if each of them has a default
 * value in Scala.
 *
 * @param defaultGetters for each such parameter, the static method that returns its default value
 */
public record ResolvedMember(Executable executable, List<Method> defaultGetters) {
  /**
   * Returns null unless {@code executable} can be called with arguments for {@code signature}.
   *
   * @param signature the simple names of the parameter types, separated by spaces
   */
  static @Nullable ResolvedMember matchSignature(Executable executable, String signature) {
    Class<?>[] parameterTypes = executable.getParameterTypes();
    String[] expectedTypeNames = signature.isEmpty() ? new String[0] : signature.split(" ", -1);
    for (int i = 0; i < expectedTypeNames.length; i++) {
      if (i == parameterTypes.length
          || !parameterTypes[i].getSimpleName().equals(expectedTypeNames[i])) {
        return null;
      }
    }
    List<Method> defaultGetters = new ArrayList<>();
    for (int i = expectedTypeNames.length; i < parameterTypes.length; i++) {
      Method getter = executable instanceof Constructor ? findDefaultGetter(executable, i) : null;
      if (getter == null) {
        return null;
      }
      defaultGetters.add(getter);
    }
    return new ResolvedMember(executable, defaultGetters);
  }

  /** Scala compiles the default of parameter N, counted from 1, to {@code <init>$default$N}. */
  private static @Nullable Method findDefaultGetter(Executable constructor, int parameterIndex) {
    String getterName = "$lessinit$greater$default$" + (parameterIndex + 1);
    Class<?> parameterType = constructor.getParameterTypes()[parameterIndex];
    for (Method method : constructor.getDeclaringClass().getDeclaredMethods()) {
      if (method.getName().equals(getterName)
          && parameterType.isAssignableFrom(method.getReturnType())) {
        return method;
      }
    }
    return null;
  }

  /** Returns the number of arguments that the caller supplies. The others get their defaults. */
  int getExplicitParameterCount() {
    return executable.getParameterCount() - defaultGetters.size();
  }

  /** Calls the member with the first {@link #getExplicitParameterCount} of {@code arguments}. */
  @Nullable Object invoke(@Nullable Object receiver, @Nullable Object... arguments) {
    Object[] allArguments = Arrays.copyOf(arguments, executable.getParameterCount());
    try {
      for (int i = 0; i < defaultGetters.size(); i++) {
        // A getter for Scala's second parameter list takes the arguments of the first list.
        Method getter = defaultGetters.get(i);
        allArguments[getExplicitParameterCount() + i] =
            getter.invoke(null, Arrays.copyOf(allArguments, getter.getParameterCount()));
      }
      return executable instanceof Method method
          ? method.invoke(receiver, allArguments)
          : ((Constructor<?>) executable).newInstance(allArguments);
    } catch (InvocationTargetException e) {
      throw SparkErrors.rethrow(Objects.requireNonNull(e.getCause()));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(executable.toString(), e);
    }
  }
}
