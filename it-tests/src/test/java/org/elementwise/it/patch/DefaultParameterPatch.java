package org.elementwise.it.patch;

import java.util.List;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;

/**
 * Adds a parameter to the constructors of {@code targetClasses}, as Scala compiles {@code depth:
 * Int = 0}. Every class that calls them must be patched too.
 */
public final class DefaultParameterPatch extends ClassVisitor {
  private final List<String> targetClasses;
  private boolean isTargetClass;

  private DefaultParameterPatch(ClassVisitor next, List<String> targetClasses) {
    super(Opcodes.ASM9, next);
    this.targetClasses = targetClasses;
  }

  public static byte[] addParameter(byte[] original, List<String> targetClasses) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    new ClassReader(original)
        .accept(new DefaultParameterPatch(writer, targetClasses), ClassReader.SKIP_DEBUG);
    return writer.toByteArray();
  }

  @Override
  public void visit(
      int version, int access, String name, String signature, String parent, String[] interfaces) {
    isTargetClass = targetClasses.contains(name);
    super.visit(version, access, name, signature, parent, interfaces);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    boolean isTargetConstructor = isTargetClass && name.equals("<init>");
    if (isTargetConstructor) {
      addDefaultValueMethod(Type.getArgumentCount(descriptor) + 1);
    }
    MethodVisitor next =
        super.visitMethod(
            access,
            name,
            isTargetConstructor ? appendIntParameter(descriptor) : descriptor,
            null,
            exceptions);
    return new MethodVisitor(Opcodes.ASM9, next) {
      @Override
      public void visitMethodInsn(
          int opcode, String owner, String calledName, String type, boolean isInterface) {
        boolean needsDefault = targetClasses.contains(owner) && calledName.equals("<init>");
        if (needsDefault) {
          super.visitInsn(Opcodes.ICONST_0);
        }
        super.visitMethodInsn(
            opcode, owner, calledName, needsDefault ? appendIntParameter(type) : type, isInterface);
      }
    };
  }

  private void addDefaultValueMethod(int position) {
    String name = "$lessinit$greater$default$" + position;
    MethodVisitor code =
        super.visitMethod(Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC, name, "()I", null, null);
    code.visitInsn(Opcodes.ICONST_0);
    code.visitInsn(Opcodes.IRETURN);
    code.visitMaxs(0, 0);
  }

  private static String appendIntParameter(String descriptor) {
    return descriptor.replace(")V", "I)V");
  }
}
