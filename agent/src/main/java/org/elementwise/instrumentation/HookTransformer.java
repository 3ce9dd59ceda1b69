package org.elementwise.instrumentation;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Weaves a call of {@link Advice} into each {@link InstrumentedMethod} as its class loads. This
 * class references no Spark class, so it also works in a JVM that has no Spark.
 */
final class HookTransformer implements ClassFileTransformer {
  /**
   * Unlike a static field, a system property is visible to copies of this class in other class
   * loaders.
   */
  private static final String ATTACHED_PROPERTY = "org.elementwise.attached";

  private static final AtomicBoolean IS_INSTALLED = new AtomicBoolean();
  private static final Set<InstrumentedMethod> WOVEN_METHODS = ConcurrentHashMap.newKeySet();

  private final AtomicBoolean hasReportedLoaderMismatch = new AtomicBoolean();

  private HookTransformer() {}

  /** Registers the transformer before any Spark class is loaded. */
  static void installAtStartup(Instrumentation instrumentation) {
    if (IS_INSTALLED.getAndSet(true)) {
      System.err.println("elementwise-agent: attached twice; the second -javaagent is ignored");
    } else {
      System.setProperty(ATTACHED_PROPERTY, "true");
      instrumentation.addTransformer(new HookTransformer());
    }
  }

  /** Registers the transformer, and retransforms Spark's classes, which may already be loaded. */
  static void installInRunningJvm(Instrumentation instrumentation)
      throws ClassNotFoundException, UnmodifiableClassException {
    if (!IS_INSTALLED.getAndSet(true)) {
      System.setProperty(ATTACHED_PROPERTY, "true");
      instrumentation.addTransformer(new HookTransformer(), /* canRetransform= */ true);
      ClassLoader loader = HookTransformer.class.getClassLoader();
      List<Class<?>> ownerClasses = new ArrayList<>();
      for (InstrumentedMethod method : InstrumentedMethod.values()) {
        ownerClasses.add(
            Class.forName(method.getOwnerClassName(), /* initialize= */ false, loader));
      }
      instrumentation.retransformClasses(ownerClasses.toArray(new Class<?>[0]));
    }
  }

  /** Returns true if this or any other copy of the agent's classes has installed a transformer. */
  static boolean isInstalledInAnyClassLoader() {
    return Boolean.getBoolean(ATTACHED_PROPERTY);
  }

  /** Returns true if this class loader's copy of the agent has installed its transformer. */
  static boolean isInstalled() {
    return IS_INSTALLED.get();
  }

  static boolean hasWoven(InstrumentedMethod method) {
    return WOVEN_METHODS.contains(method);
  }

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      @Nullable String internalName,
      @Nullable Class<?> classBeingRedefined,
      @Nullable ProtectionDomain protectionDomain,
      byte[] classFile) {
    InstrumentedMethod method =
        internalName != null && internalName.startsWith(InstrumentedMethod.SQL_PACKAGE)
            ? InstrumentedMethod.findByOwner(internalName)
            : null;
    if (method == null) {
      return null;
    }
    if (!HookTransformer.class.getClassLoader().equals(loader)) {
      // The agent's classes cannot see the classes of that loader, so the Catalyst rules that
      // Advice calls would not link.
      if (!hasReportedLoaderMismatch.getAndSet(true)) {
        CompatibilityChecker.reportAgentDisabled(
            "Spark is in another class loader than the agent: " + loader);
      }
      return null;
    }
    // If this throws, the JVM loads the original class, and CompatibilityChecker later reports the
    // method as missing.
    byte[] wovenClassFile = Weaver.weaveClass(classFile, method);
    if (wovenClassFile != null) {
      WOVEN_METHODS.add(method);
    }
    return wovenClassFile;
  }
}
