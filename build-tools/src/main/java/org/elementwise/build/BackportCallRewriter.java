package org.elementwise.build;

import java.util.stream.Stream;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;

/**
 * Redirects calls, method references and bootstrap methods to their backports, where one exists.
 */
final class BackportCallRewriter extends MethodVisitor {
  private final BackportRegistry registry;

  BackportCallRewriter(MethodVisitor next, BackportRegistry registry) {
    super(Opcodes.ASM9, next);
    this.registry = registry;
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean isInterface) {
    Handle backport =
        registry.findBackport(opcode == Opcodes.INVOKESTATIC, owner, name, descriptor).orElse(null);
    if (backport == null) {
      super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    } else {
      super.visitMethodInsn(
          Opcodes.INVOKESTATIC,
          backport.getOwner(),
          backport.getName(),
          backport.getDesc(),
          backport.isInterface());
    }
  }

  /** The target of a method reference is among the {@code bootstrapArguments}. */
  @Override
  public void visitInvokeDynamicInsn(
      String name, String descriptor, Handle bootstrapMethod, Object... bootstrapArguments) {
    Object[] rewrittenArguments =
        Stream.of(bootstrapArguments)
            .map(argument -> argument instanceof Handle handle ? rewriteHandle(handle) : argument)
            .toArray();
    super.visitInvokeDynamicInsn(
        name, descriptor, rewriteHandle(bootstrapMethod), rewrittenArguments);
  }

  private Handle rewriteHandle(Handle handle) {
    boolean isStatic = handle.getTag() == Opcodes.H_INVOKESTATIC;
    return registry
        .findBackport(isStatic, handle.getOwner(), handle.getName(), handle.getDesc())
        .orElse(handle);
  }
}
