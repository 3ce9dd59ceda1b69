package org.elementwise.instrumentation;

import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a class file so that an {@link InstrumentedMethod} calls its method in the agent's
 * {@link Advice} class, in one of three forms:
 *
 * <pre>
 * Advice.name();                            on entry, if the advice has no parameters
 * argument = Advice.name(this, argument);   on entry, for the first argument
 * return Advice.name(result);               at each return
 * </pre>
 *
 * <p>This uses only the ASM library inside Byte Buddy. The inserted code has no branches, so stack
 * map frames stay valid. Byte Buddy's type pool would slow every driver's startup, and its {@code
 * AgentBuilder} uses {@code sun.misc.Unsafe}, which newer JDKs warn about.
 */
final class Weaver extends ClassVisitor {
  private static final String ADVICE_CLASS = "org/elementwise/instrumentation/Advice";
  private static final String ENTRY_ADVICE_DESCRIPTOR =
      "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
  private static final String EXIT_ADVICE_DESCRIPTOR = "(Ljava/lang/Object;)Ljava/lang/Object;";

  private final InstrumentedMethod target;
  private boolean hasFoundTarget;

  private Weaver(ClassVisitor delegate, InstrumentedMethod target) {
    super(Opcodes.ASM9, delegate);
    this.target = target;
  }

  /** Returns the instrumented class file, or null if the class does not declare {@code target}. */
  static byte @Nullable [] weaveClass(byte[] classFile, InstrumentedMethod target) {
    ClassReader reader = new ClassReader(classFile);
    ClassWriter writer = new ClassWriter(reader, 0);
    Weaver weaver = new Weaver(writer, target);
    reader.accept(weaver, 0);
    return weaver.hasFoundTarget ? writer.toByteArray() : null;
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    MethodVisitor delegate = super.visitMethod(access, name, descriptor, signature, exceptions);
    if (!name.equals(target.methodName)
        || (access & Opcodes.ACC_STATIC) != 0
        || !matchesFirstParameter(descriptor)) {
      return delegate;
    }
    hasFoundTarget = true;
    return new MethodVisitor(Opcodes.ASM9, delegate) {
      @Override
      public void visitCode() {
        super.visitCode();
        if (target.firstParameterType == null) {
          emitAdviceCall("()V");
        } else if (!target.isExitAdvice) {
          visitVarInsn(Opcodes.ALOAD, 0);
          visitVarInsn(Opcodes.ALOAD, 1);
          emitAdviceCall(ENTRY_ADVICE_DESCRIPTOR);
          visitTypeInsn(Opcodes.CHECKCAST, target.firstParameterType);
          visitVarInsn(Opcodes.ASTORE, 1);
        }
      }

      @Override
      public void visitInsn(int opcode) {
        if (opcode == Opcodes.ARETURN && target.isExitAdvice) {
          emitAdviceCall(EXIT_ADVICE_DESCRIPTOR);
          visitTypeInsn(Opcodes.CHECKCAST, Type.getReturnType(descriptor).getInternalName());
        }
        super.visitInsn(opcode);
      }

      @Override
      public void visitMaxs(int maxStack, int maxLocals) {
        super.visitMaxs(maxStack + 2, maxLocals); // Entry advice pushes two operands.
      }

      private void emitAdviceCall(String adviceDescriptor) {
        visitMethodInsn(
            Opcodes.INVOKESTATIC, ADVICE_CLASS, target.adviceName, adviceDescriptor, false);
      }
    };
  }

  private boolean matchesFirstParameter(String methodDescriptor) {
    Type[] parameterTypes = Type.getArgumentTypes(methodDescriptor);
    return target.firstParameterType == null
        || (parameterTypes.length > 0
            && parameterTypes[0].getInternalName().equals(target.firstParameterType));
  }
}
