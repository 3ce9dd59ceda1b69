package org.elementwise.build;

import java.util.stream.Stream;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.Label;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;

/**
 * Rejects a pattern switch that {@code SwitchBootstrapsBackport} cannot link: one that has a
 * constant as a label, or whose selector is an enum. Such a switch would otherwise fail only when
 * it is first executed.
 */
final class PatternSwitchChecker extends MethodVisitor {
  private static final String SWITCH_BOOTSTRAPS = "java/lang/runtime/SwitchBootstraps";

  private final String qualifiedMethodName;
  private int lineNumber;

  PatternSwitchChecker(MethodVisitor next, String qualifiedMethodName) {
    super(Opcodes.ASM9, next);
    this.qualifiedMethodName = qualifiedMethodName;
  }

  @Override
  public void visitLineNumber(int line, Label start) {
    lineNumber = line;
    super.visitLineNumber(line, start);
  }

  @Override
  public void visitInvokeDynamicInsn(
      String name, String descriptor, Handle bootstrapMethod, Object... bootstrapArguments) {
    if (bootstrapMethod.getOwner().equals(SWITCH_BOOTSTRAPS)) {
      // The only other bootstrap method is enumSwitch.
      if (!bootstrapMethod.getName().equals("typeSwitch")) {
        throw createError("its selector is an enum");
      }
      // The bootstrap arguments are the labels of the switch.
      if (!Stream.of(bootstrapArguments).allMatch(Type.class::isInstance)) {
        throw createError("it has a label that is a constant, not a type");
      }
    }
    super.visitInvokeDynamicInsn(name, descriptor, bootstrapMethod, bootstrapArguments);
  }

  private IllegalArgumentException createError(String reason) {
    return new IllegalArgumentException(
        ("Cannot desugar the pattern switch in %s (line %d) for Java 8: %s."
                + " Use if statements, or a switch without patterns.")
            .formatted(qualifiedMethodName, lineNumber, reason));
  }
}
