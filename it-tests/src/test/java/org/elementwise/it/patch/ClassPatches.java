package org.elementwise.it.patch;

import java.util.function.Function;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;

/** Class file transformations that simulate an incompatible Spark or an internal error. */
public final class ClassPatches {
  /** Returns the visitor that writes a patched method, or null to drop the method. */
  private interface MethodPatch {
    /** {@code declareMethod} declares the method in the new class, with the given descriptor. */
    MethodVisitor patchMethod(String descriptor, Function<String, MethodVisitor> declareMethod);
  }

  private ClassPatches() {}

  /** Makes each overload of {@code method} call {@code injectedMethod} of {@link InjectedCalls}. */
  public static byte[] injectCall(byte[] original, String method, String injectedMethod) {
    return patchOverloads(
        original,
        method,
        (descriptor, declareMethod) ->
            createInjectingVisitor(injectedMethod, declareMethod.apply(descriptor)));
  }

  public static byte[] removeMethod(byte[] original, String method) {
    return patchOverloads(original, method, (_, _) -> null);
  }

  /** Changes the return type of {@code method} from boolean to int. Its bytecode stays valid. */
  public static byte[] widenReturnType(byte[] original, String method) {
    return patchOverloads(
        original,
        method,
        (descriptor, declareMethod) -> declareMethod.apply(descriptor.replace(")Z", ")I")));
  }

  private static MethodVisitor createInjectingVisitor(String injectedMethod, MethodVisitor next) {
    return new MethodVisitor(Opcodes.ASM9, next) {
      @Override
      public void visitCode() {
        super.visitCode();
        String owner = Type.getInternalName(InjectedCalls.class);
        visitMethodInsn(Opcodes.INVOKESTATIC, owner, injectedMethod, "()V", false);
      }
    };
  }

  private static byte[] patchOverloads(byte[] original, String method, MethodPatch patch) {
    ClassWriter writer = new ClassWriter(0);
    ClassVisitor visitor =
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] exceptions) {
            Function<String, MethodVisitor> declareMethod =
                newDescriptor ->
                    super.visitMethod(access, name, newDescriptor, signature, exceptions);
            return name.equals(method)
                ? patch.patchMethod(descriptor, declareMethod)
                : declareMethod.apply(descriptor);
          }
        };
    new ClassReader(original).accept(visitor, 0);
    return writer.toByteArray();
  }
}
