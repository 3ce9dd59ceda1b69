package org.elementwise.compiler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.bytebuddy.ByteBuddy;
import org.elementwise.build.Java8Desugarer;
import org.elementwise.compiler.runtime.CompiledUdf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Checks that compiled code returns what CPython returns, or falls back to it. The system property
 * {@code oracle.python} names one interpreter that has PySpark. Without it, the test runs under
 * each Python that {@code scripts/test} has installed, and on Java 8.
 */
class CompilerDifferentialTest {
  private static final Path VENVS_DIRECTORY = Path.of("../.venvs").toAbsolutePath();
  private static final Path ORACLE_LOG = Path.of("target/oracle.log");
  private static final int FUNCTION_COUNT = Integer.getInteger("oracle.functions", 300);
  private static final int SEED = Integer.getInteger("oracle.seed", 0);

  @Test
  @EnabledIfSystemProperty(named = "oracle.python", matches = ".+")
  void generatedFunctionsAgreeOnTheConfiguredPython() throws Exception {
    compareInThisJvm(
        buildOracleCommand(Path.of(System.getProperty("oracle.python")), 0, List.of()));
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 9, 10, 11, 12, 13, 14, 15})
  @DisabledIfSystemProperty(named = "oracle.python", matches = ".+")
  void generatedFunctionsAgreeOnEachPython(int minorVersion) throws Exception {
    compareInThisJvm(buildInstalledOracleCommand(minorVersion));
  }

  /** Java 8 has different Unicode tables, and different implementations of strings and numbers. */
  @Test
  @DisabledIfSystemProperty(named = "oracle.python", matches = ".+")
  void generatedFunctionsAgreeOnJava8(@TempDir Path directory) throws Exception {
    Path java = VENVS_DIRECTORY.resolve("jdk8/bin/java");
    assumeTrue(Files.exists(java), "scripts/test installs JDK 8");
    ProcessBuilder oracle = buildInstalledOracleCommand(11);
    String classFile = CpythonComparison.class.getName().replace('.', '/') + ".class";
    Files.createDirectories(directory.resolve(classFile).getParent());
    Files.copy(
        findClassPathEntry(CpythonComparison.class).resolve(classFile),
        directory.resolve(classFile));
    Java8Desugarer.main(new String[] {directory.toString()});
    String classPath =
        Stream.of(
                directory,
                findClassPathEntry(CompiledUdf.class),
                findClassPathEntry(ByteBuddy.class),
                findPySpark35().resolve("jars/*"))
            .map(Path::toString)
            .collect(Collectors.joining(File.pathSeparator));
    ProcessBuilder comparison =
        new ProcessBuilder(
                java.toString(),
                "-Dfile.encoding=UTF-8",
                "-cp",
                classPath,
                CpythonComparison.class.getName(),
                "" + FUNCTION_COUNT)
            .redirectErrorStream(true);
    List<Process> processes = ProcessBuilder.startPipeline(List.of(oracle, comparison));
    String output = new String(processes.getLast().getInputStream().readAllBytes(), UTF_8);
    System.out.print(output);
    assertThat(processes.getLast().waitFor()).as(output).isZero();
    assertThat(processes.getFirst().waitFor()).as(Files.readString(ORACLE_LOG)).isZero();
  }

  private static void compareInThisJvm(ProcessBuilder oracle) throws Exception {
    Process process = oracle.start();
    try (InputStream cases = process.getInputStream()) {
      CpythonComparison.compareAll(cases, FUNCTION_COUNT);
    } finally {
      System.err.print(Files.readString(ORACLE_LOG));
    }
    assertThat(process.waitFor()).isZero();
  }

  /** These interpreters have no packages. They get Row from PySpark 3.5, which runs on all. */
  private static ProcessBuilder buildInstalledOracleCommand(int minorVersion) throws IOException {
    Path python = VENVS_DIRECTORY.resolve("python3." + minorVersion + "/bin/python");
    assumeTrue(
        Files.exists(python) && Files.exists(VENVS_DIRECTORY.resolve("3.5")),
        "scripts/test installs this Python and PySpark 3.5");
    try (Stream<Path> files = Files.list(findPySpark35().resolve("python/lib"))) {
      return buildOracleCommand(
          python,
          minorVersion,
          files.map(Path::toString).filter(file -> file.endsWith(".zip")).toList());
    }
  }

  private static ProcessBuilder buildOracleCommand(
      Path python, int seedOffset, List<String> archives) {
    ProcessBuilder command =
        new ProcessBuilder(
            python.toString(),
            "-B",
            "-m",
            "oracle",
            "" + (100 * SEED + seedOffset),
            "" + FUNCTION_COUNT);
    String searchPath =
        Stream.concat(Stream.of("src/main/python", "src/test/python"), archives.stream())
            .collect(Collectors.joining(File.pathSeparator));
    command.environment().put("PYTHONPATH", searchPath);
    command.environment().put("PYTHONHASHSEED", "0");
    return command.redirectError(ORACLE_LOG.toFile());
  }

  private static Path findPySpark35() throws IOException {
    try (Stream<Path> matches =
        Files.find(
            VENVS_DIRECTORY.resolve("3.5/lib"),
            3,
            (file, _) -> file.endsWith("site-packages/pyspark"))) {
      return matches.findFirst().orElseThrow();
    }
  }

  private static Path findClassPathEntry(Class<?> type) throws URISyntaxException {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }
}
