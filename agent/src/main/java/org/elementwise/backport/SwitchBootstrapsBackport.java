package org.elementwise.backport;

import static java.lang.invoke.MethodHandles.constant;
import static java.lang.invoke.MethodHandles.dropArguments;
import static java.lang.invoke.MethodHandles.guardWithTest;
import static java.lang.invoke.MethodHandles.insertArguments;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/**
 * Backport of the bootstrap method that javac uses for a pattern switch. Every label must be a
 * type, which the build checks. The call site is a chain of guarded method handles, which the JIT
 * compiles like a chain of {@code instanceof} tests.
 */
public final class SwitchBootstrapsBackport {
  /** The label index that javac expects for a null selector. */
  private static final int NULL_INDEX = -1;

  private SwitchBootstrapsBackport() {}

  /**
   * Returns a call site that takes a selector and a restart index. The call site returns the index
   * of the first matching label, or {@code labels.length} if there is none.
   */
  public static CallSite typeSwitch(
      MethodHandles.Lookup lookup, String name, MethodType callSiteType, Object... labels)
      throws ReflectiveOperationException {
    MethodType matcherType =
        methodType(boolean.class, int.class, Class.class, Object.class, int.class);
    MethodHandle matcher =
        MethodHandles.lookup()
            .findStatic(SwitchBootstrapsBackport.class, "matchesLabel", matcherType);
    MethodHandle chain = createConstantHandle(labels.length);
    for (int labelIndex = labels.length - 1; labelIndex >= NULL_INDEX; labelIndex--) {
      Object label = labelIndex == NULL_INDEX ? Void.class : labels[labelIndex];
      MethodHandle test = insertArguments(matcher, 0, labelIndex, label);
      chain = guardWithTest(test, createConstantHandle(labelIndex), chain);
    }
    return new ConstantCallSite(chain.asType(callSiteType));
  }

  /** Returns a handle that ignores the selector and the restart index, and returns a constant. */
  private static MethodHandle createConstantHandle(int labelIndex) {
    return dropArguments(constant(int.class, labelIndex), 0, Object.class, int.class);
  }

  /**
   * Returns true if {@code selector} matches {@code label}. Labels before {@code restartIndex}
   * never match: when a {@code when} guard is false, javac repeats the switch from the next label.
   */
  static boolean matchesLabel(
      int labelIndex, Class<?> label, @Nullable Object selector, int restartIndex) {
    return labelIndex == NULL_INDEX
        ? selector == null
        : labelIndex >= restartIndex && label.isInstance(selector);
  }
}
