package org.elementwise.it.patch;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;

/**
 * An unrelated agent that weaves its own advice into a method that elementwise-agent also
 * instruments.
 */
public final class OtherAgent implements ClassFileTransformer {
  public static void premain(String arguments, Instrumentation instrumentation) {
    instrumentation.addTransformer(new OtherAgent());
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    return "org/apache/spark/sql/catalyst/analysis/Analyzer".equals(name)
        ? ClassPatches.injectCall(bytes, "checkAnalysis", "printMarker")
        : null;
  }
}
