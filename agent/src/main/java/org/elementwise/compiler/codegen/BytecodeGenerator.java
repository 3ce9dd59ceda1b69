package org.elementwise.compiler.codegen;

import java.util.ArrayList;
import java.util.List;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.elementwise.compiler.analysis.IntrinsicRegistry;
import org.elementwise.compiler.analysis.TypedFunction;
import org.elementwise.compiler.analysis.TypedInstruction;
import org.elementwise.compiler.ir.UnsupportedUdfException;
import org.elementwise.compiler.runtime.CompiledUdf;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyTypeSet;
import org.elementwise.vector.ValueVector;

/**
 * Generates a subclass of {@link CompiledUdf} from typed IR, with a {@link MethodGenerator} for
 * each function. The class refers to {@linkplain Intrinsic intrinsics} by their Java methods and to
 * constants by index, so it contains no string or number from the UDF.
 */
public final class BytecodeGenerator {
  public static final String CLASS_NAME = "org.elementwise.compiler.runtime.Generated";

  /** The UDF, followed by its helpers. */
  private final List<TypedFunction> functions;

  private final int[] nestedConstantTypes;

  /** The {@link PyTypeSet} of the collections that some instruction may mutate. */
  private final int mutatedTypes;

  private final List<String> fallbackReasons = new ArrayList<>();

  /** {@code nestedConstantTypes} has {@link PyTypeSet#ofNestedItems} of each constant. */
  public BytecodeGenerator(TypedFunction udf, int[] nestedConstantTypes) {
    this.nestedConstantTypes = nestedConstantTypes;
    functions = udf.listReachableFunctions();
    mutatedTypes =
        PyTypeSet.MUTABLE
            & udf.streamReachableInstructions()
                .filter(typed ->
                    IntrinsicRegistry.mayMutateFirstOperand(typed.instruction().intrinsicName()))
                .flatMapToInt(typed ->
                    typed.overloads().stream()
                        .mapToInt(bound -> bound.acceptedTypes()[0] & typed.operandTypes()[0]))
                .reduce(0, PyTypeSet::union);
  }

  /** Returns true if the UDF may mutate a list, dict or set, such as one of its arguments. */
  public boolean mutatesCollections() {
    return mutatedTypes != 0;
  }

  /**
   * After {@link #generateClassFile}, describes each point at which the UDF may {@linkplain
   * Fallback fall back} to Python, in the order of their IDs.
   */
  public List<String> getFallbackReasons() {
    return fallbackReasons;
  }

  /**
   * Returns the class file. Call it only once.
   *
   * @throws UnsupportedUdfException if a method would be too large
   */
  public byte[] generateClassFile() {
    ClassWriter classWriter = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    emitClassHeader(classWriter);
    String mainDescriptor =
        Type.getMethodDescriptor(Type.INT_TYPE, Type.getType(ValueVector.class), Type.INT_TYPE);
    for (int index = 0; index < functions.size(); index++) {
      TypedFunction function = functions.get(index);
      MethodVisitor code =
          index == 0
              ? classWriter.visitMethod(
                  Opcodes.ACC_PROTECTED, "computeResult", mainDescriptor, null, null)
              : classWriter.visitMethod(
                  Opcodes.ACC_PRIVATE,
                  "helper" + index,
                  CallEmitter.getHelperDescriptor(function.argumentTypes.length),
                  null,
                  null);
      new MethodGenerator(this, function, index > 0, code).generateMethod();
    }
    return classWriter.toByteArray();
  }

  /** Returns the name of the method that {@code call} calls. */
  String getHelperName(TypedInstruction call) {
    return "helper" + functions.indexOf(call.callee());
  }

  /** Returns the ID of a new fallback site. IDs start at 1, since 0 means success. */
  int addFallbackSite(String reason) {
    fallbackReasons.add(reason);
    if (fallbackReasons.size() > Short.MAX_VALUE) {
      throw new UnsupportedUdfException(functions.get(0).getLocation(), "it is too large");
    }
    return fallbackReasons.size();
  }

  /** Returns true if a constant of {@code types} is or contains a collection of a mutated type. */
  boolean mayBeMutated(int constantIndex, int types) {
    return ((types | nestedConstantTypes[constantIndex]) & mutatedTypes) != 0;
  }

  /** Emits the class declaration and a default constructor. */
  private static void emitClassHeader(ClassWriter classWriter) {
    String superName = Type.getInternalName(CompiledUdf.class);
    // A Java 5 class file needs no stack map frames, because the verifier infers the types.
    classWriter.visit(
        Opcodes.V1_5,
        Opcodes.ACC_PUBLIC | Opcodes.ACC_FINAL,
        CLASS_NAME.replace('.', '/'),
        null,
        superName,
        null);
    MethodVisitor constructor =
        classWriter.visitMethod(Opcodes.ACC_PUBLIC, "<init>", "()V", null, null);
    constructor.visitVarInsn(Opcodes.ALOAD, 0);
    constructor.visitMethodInsn(Opcodes.INVOKESPECIAL, superName, "<init>", "()V", false);
    constructor.visitInsn(Opcodes.RETURN);
    constructor.visitMaxs(0, 0);
  }
}
