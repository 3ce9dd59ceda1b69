package org.elementwise.build;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each test compiles a class called {@code Example} together with the agent's backports, desugars
 * it, and then inspects or runs it.
 */
class Java8DesugarerTest {
  private static final Path BACKPORT_SOURCE_DIRECTORY =
      Path.of("../agent/src/main/java", BackportRegistry.BACKPORT_PACKAGE);

  @TempDir Path directory;

  @Test
  void redirectsStaticCallToBackport() throws Exception {
    desugarExample("public static Object run() { return List.of(1, 2); }");

    assertThat(listCalledMethods()).contains("ListBackport.of").doesNotContain("List.of");
    assertThat(runExample()).isEqualTo(List.of(1, 2));
  }

  @Test
  void passesReceiverOfInstanceCallToBackport() throws Exception {
    desugarExample("public static Object run() { return Optional.of(7).orElseThrow(); }");

    assertThat(listCalledMethods())
        .contains("Optional.of", "OptionalBackport.orElseThrow")
        .doesNotContain("Optional.orElseThrow");
    assertThat(runExample()).isEqualTo(7);
  }

  @Test
  void redirectsMethodReferencesToBackports() throws Exception {
    desugarExample(
        """
        public static Object run() {
          Function<String, List<String>> createList = List::of;
          Predicate<Optional<?>> isEmpty = Optional::isEmpty;
          return createList.apply("a") + " " + isEmpty.test(Optional.empty());
        }
        """);

    assertThat(listCalledMethods())
        .contains("ListBackport.of", "OptionalBackport.isEmpty")
        .doesNotContain("List.of", "Optional.isEmpty");
    assertThat(runExample()).isEqualTo("[a] true");
  }

  @Test
  void keepsCallOfOverloadWithoutBackport() throws Exception {
    desugarExample(
        "public static Object run() { return Optional.of(7).orElseThrow(AssertionError::new); }");

    assertThat(listCalledMethods())
        .contains("Optional.orElseThrow")
        .doesNotContain("OptionalBackport.orElseThrow");
  }

  @Test
  void desugarsSwitchWithTypeLabelsGuardsAndNull() throws Exception {
    desugarExample(
        """
        record Box(Object content) {}

        static String classify(Object value) {
          return switch (value) {
            case null -> "null";
            case String string when string.isEmpty() -> "empty";
            case CharSequence _ -> "string";
            case int[] _ -> "array";
            case Box(Integer _) -> "boxed integer";
            default -> "other";
          };
        }

        public static Object run() {
          return Arrays.asList(null, "", "a", new int[0], new Box(1), new Box("a"))
              .stream().map(Example::classify).toList();
        }
        """);

    assertThat(listCalledMethods())
        .contains("SwitchBootstrapsBackport.typeSwitch")
        .doesNotContain("SwitchBootstraps.typeSwitch");
    assertThat(runExample())
        .isEqualTo(List.of("null", "empty", "string", "array", "boxed integer", "other"));
  }

  @ParameterizedTest
  @CsvSource({"String, \"a\"", "Integer, 1", "Object, Thread.State.NEW"})
  void rejectsPatternSwitchWithConstantLabel(String selectorType, String constant) {
    String method =
        """
        int select(%s value) {
          return switch (value) { case %s -> 1; case Object _ -> 2; };
        }
        """
            .formatted(selectorType, constant);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> desugarExample(method))
        .withMessage(
            "Cannot desugar the pattern switch in Example.select (line 5) for Java 8: it has a"
                + " label that is a constant, not a type. Use if statements, or a switch without"
                + " patterns.");
  }

  @Test
  void rejectsPatternSwitchOnEnum() {
    String method =
        """
        int select(Thread.State state) {
          return switch (state) { case NEW -> 1; case Thread.State _ -> 2; };
        }
        """;

    assertThatIllegalArgumentException()
        .isThrownBy(() -> desugarExample(method))
        .withMessageContainingAll("Example.select (line 5)", "its selector is an enum");
  }

  @Test
  void acceptsConstantLabelsInSwitchWithoutPatterns() throws Exception {
    desugarExample(
        """
        public static Object run() {
          return switch ("a") { case "a" -> 1; default -> 0; }
              + switch (Thread.State.NEW) { case NEW -> 2; default -> 0; };
        }
        """);

    assertThat(runExample()).isEqualTo(3);
  }

  @Test
  void preservesValueSemanticsOfRecordsAndAccessToPrivateMembers() throws Exception {
    desugarExample(
        """
        private sealed interface Shape {}

        private record Point(int x, int y) implements Shape {}

        public static Object run() {
          Point point = new Point(1, 2);
          return Arrays.asList(
              point.y,
              point.equals(new Point(1, 2)),
              point.equals(new Point(2, 1)),
              point.hashCode() == new Point(1, 2).hashCode(),
              Point.class.getSuperclass().getSimpleName());
        }
        """);

    assertThat(runExample()).isEqualTo(List.of(2, true, false, true, "RecordBackport"));
  }

  @Test
  void writesJava8ClassFileThatSecondRunDoesNotChange() throws Exception {
    desugarExample(
        """
        Object wrap(Object value) {
          return switch (value) { case String _ -> List.of(value); default -> value; };
        }
        """);
    byte[] classBytes = readExampleClass();

    Java8Desugarer.desugarDirectory(directory);

    int majorVersionOffset = 6;
    assertThat(new ClassReader(classBytes).readUnsignedShort(majorVersionOffset))
        .isEqualTo(Opcodes.V1_8);
    assertThat(readExampleClass()).isEqualTo(classBytes);
  }

  /** Compiles and desugars a class {@code Example}, whose {@code members} start on line 4. */
  private void desugarExample(String members) throws IOException {
    String source =
        """
        import java.util.*;
        import java.util.function.*;
        public class Example {
        %s
        }
        """
            .formatted(members);
    Path sourceFile = Files.writeString(directory.resolve("Example.java"), source);
    List<String> arguments =
        new ArrayList<>(
            List.of("-proc:none", "-XDstringConcat=inline", "-d", directory.toString()));
    arguments.add(sourceFile.toString());
    try (Stream<Path> backportSources = Files.list(BACKPORT_SOURCE_DIRECTORY)) {
      backportSources.map(Path::toString).forEach(arguments::add);
    }
    ByteArrayOutputStream diagnostics = new ByteArrayOutputStream();
    int exitCode =
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, diagnostics, arguments.toArray(String[]::new));
    assertThat(exitCode).as(diagnostics.toString(StandardCharsets.UTF_8)).isZero();
    Java8Desugarer.desugarDirectory(directory);
  }

  private byte[] readExampleClass() throws IOException {
    return Files.readAllBytes(directory.resolve("Example.class"));
  }

  /** Returns the result of {@code Example.run()}. */
  private Object runExample() throws IOException, ReflectiveOperationException {
    try (URLClassLoader loader = new URLClassLoader(new URL[] {directory.toUri().toURL()})) {
      return loader.loadClass("Example").getMethod("run").invoke(null);
    }
  }

  /** Returns every method that {@code Example} calls or references, as in "List.of". */
  private List<String> listCalledMethods() throws IOException {
    List<String> methods = new ArrayList<>();
    MethodVisitor callCollector =
        new MethodVisitor(Opcodes.ASM9) {
          @Override
          public void visitMethodInsn(
              int opcode, String owner, String name, String descriptor, boolean isInterface) {
            methods.add(formatMethodName(owner, name));
          }

          @Override
          public void visitInvokeDynamicInsn(
              String name, String descriptor, Handle bootstrapMethod, Object... arguments) {
            methods.add(formatMethodName(bootstrapMethod.getOwner(), bootstrapMethod.getName()));
            for (Object argument : arguments) {
              if (argument instanceof Handle handle) {
                methods.add(formatMethodName(handle.getOwner(), handle.getName()));
              }
            }
          }
        };
    new ClassReader(readExampleClass())
        .accept(
            new ClassVisitor(Opcodes.ASM9) {
              @Override
              public MethodVisitor visitMethod(
                  int access,
                  String name,
                  String descriptor,
                  String signature,
                  String[] exceptions) {
                return callCollector;
              }
            },
            0);
    return methods;
  }

  private static String formatMethodName(String owner, String name) {
    return owner.substring(owner.lastIndexOf('/') + 1) + "." + name;
  }
}
