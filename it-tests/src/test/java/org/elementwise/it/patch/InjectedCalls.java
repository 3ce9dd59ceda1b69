package org.elementwise.it.patch;

/** Methods that {@link ClassPatches#injectCall} makes a patched method call on entry. */
public final class InjectedCalls {
  public static final String MARKER = "the other agent's advice ran";

  private InjectedCalls() {}

  public static void printMarker() {
    System.err.println(MARKER);
  }

  public static void throwException() {
    throw new IllegalStateException("injected fault");
  }

  @SuppressWarnings("InfiniteRecursion")
  public static void overflowStack() {
    overflowStack();
  }
}
