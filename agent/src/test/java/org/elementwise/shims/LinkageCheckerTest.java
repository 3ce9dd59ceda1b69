package org.elementwise.shims;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Consumer;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.Opcodes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the linkage check against the Spark version that the agent is compiled with. */
class LinkageCheckerTest {
  private static final String GENERATED_CLASS = "org/elementwise/Generated";
  private static final String TASK_CONTEXT = "org/apache/spark/TaskContext";

  @ParameterizedTest
  @ValueSource(strings = {"RuleDispatcher", "ExtensionRules"})
  void findsNoMissingSymbolFromAnEntryPoint(String className) {
    assertThat(LinkageChecker.findMissingSymbols("org/elementwise/instrumentation/" + className))
        .isEmpty();
  }

  @Test
  void acceptsExistingInstanceAndStaticMethods() throws Exception {
    assertThat(
            checkConstantPool(pool -> {
              pool.newConst(1L); // Takes two slots of the constant pool.
              pool.newMethod(TASK_CONTEXT, "partitionId", "()I", false);
              pool.newMethod(TASK_CONTEXT, "getPartitionId", "()I", false);
            }))
        .isEmpty();
  }

  @Test
  void reportsMissingClassesAndMembers() throws Exception {
    assertThat(
            checkConstantPool(pool -> {
              pool.newClass("org/apache/spark/MissingClass");
              pool.newField(TASK_CONTEXT, "missingField", "I");
              pool.newMethod(TASK_CONTEXT, "missingMethod", "()V", false);
              pool.newMethod(TASK_CONTEXT, "<init>", "(I)V", false);
            }))
        .containsExactly(
            "org.apache.spark.MissingClass",
            "org.apache.spark.TaskContext.<init> (I)V",
            "org.apache.spark.TaskContext.missingField I",
            "org.apache.spark.TaskContext.missingMethod ()V");
  }

  @Test
  void reportsAChangedReturnType() throws Exception {
    assertThat(checkConstantPool(pool -> pool.newMethod(TASK_CONTEXT, "partitionId", "()J", false)))
        .containsExactly("org.apache.spark.TaskContext.partitionId ()J");
  }

  @Test
  void reportsAnInterfaceThatHasBecomeAClass() throws Exception {
    assertThat(checkConstantPool(pool -> pool.newMethod(TASK_CONTEXT, "partitionId", "()I", true)))
        .containsExactly("org.apache.spark.TaskContext.partitionId ()I");
  }

  /** Checks a generated class, to whose constant pool {@code addReferences} adds entries. */
  @SuppressWarnings("unchecked")
  private static List<String> checkConstantPool(Consumer<ClassWriter> addReferences)
      throws ReflectiveOperationException, IOException {
    ClassWriter writer = new ClassWriter(0);
    writer.visit(Opcodes.V1_8, Opcodes.ACC_PUBLIC, GENERATED_CLASS, null, "java/lang/Object", null);
    addReferences.accept(writer);
    Class<?> checkerClass = new GeneratedClassFileLoader(writer.toByteArray()).defineChecker();
    return (List<String>)
        checkerClass.getMethod("findMissingSymbols", String.class).invoke(null, GENERATED_CLASS);
  }

  /** Serves the generated class file to a copy of the checker, which reads from its own loader. */
  private static final class GeneratedClassFileLoader extends ClassLoader {
    private final byte[] classFile;

    GeneratedClassFileLoader(byte[] classFile) {
      super(LinkageChecker.class.getClassLoader());
      this.classFile = classFile;
    }

    Class<?> defineChecker() throws IOException {
      try (InputStream input = LinkageChecker.class.getResourceAsStream("LinkageChecker.class")) {
        byte[] bytes = input.readAllBytes();
        return defineClass(LinkageChecker.class.getName(), bytes, 0, bytes.length);
      }
    }

    @Override
    public InputStream getResourceAsStream(String name) {
      return name.equals(GENERATED_CLASS + ".class")
          ? new ByteArrayInputStream(classFile)
          : super.getResourceAsStream(name);
    }
  }
}
