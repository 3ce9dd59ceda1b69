package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.elementwise.it.patch.ClassPatches;
import org.elementwise.it.patch.InjectedCalls;
import org.elementwise.it.patch.IsolatingLauncher;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On an incompatible Spark or an internal error, the agent logs one line and changes nothing. */
class IncompatibleSparkIT {
  private static final String DISABLED_MESSAGE = "elementwise-agent is off: ";

  private final SparkInstallation spark = SparkInstallation.getSelected();

  @TempDir Path directory;

  @Test
  void jvmWithoutSparkPrintsNothingExtra() {
    ProcessResult expected =
        Command.of(ProjectPaths.getJavaLauncher(), "--version").run().assertSucceeded();
    assertThat(
            Command.of(
                    ProjectPaths.getJavaLauncher(),
                    "-javaagent:" + ProjectPaths.getAgentJar(),
                    "--version")
                .run())
        .isEqualTo(expected);
  }

  @Extended
  @Test
  void secondAttachmentIsIgnored() {
    ProcessResult result =
        Probe.createCommand(spark, directory)
            .withArguments(
                Probe.formatAgentSetting(ProjectPaths.getAgentJar(), ProjectPaths.getAgentJar()),
                "lift")
            .run();
    assertThat(Probe.parseResults(result)).containsExactly("lift: correct");
    assertThat(result.stderr()).containsOnlyOnce("elementwise-agent: attached twice");
  }

  @Extended
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anotherAgentMayHookTheSameMethodBeforeOrAfter(boolean isOtherAgentFirst) throws IOException {
    PatchedSparkFixture fixture = new PatchedSparkFixture(directory);
    Path other = fixture.createOtherAgentJar();
    String agents =
        isOtherAgentFirst
            ? Probe.formatAgentSetting(other, ProjectPaths.getAgentJar())
            : Probe.formatAgentSetting(ProjectPaths.getAgentJar(), other);
    ProcessResult result =
        Probe.createCommand(spark, directory)
            .withArguments(agents, fixture.formatClassPathSetting(), "lift")
            .run();
    assertThat(Probe.parseResults(result)).containsExactly("lift: correct");
    assertThat(result.stderr()).contains(InjectedCalls.MARKER).doesNotContain(DISABLED_MESSAGE);
  }

  @Extended
  @Test
  void temporaryDirectoryMayHaveALongPath() throws IOException {
    Path longDirectory = Files.createDirectory(directory.resolve("t".repeat(110)));
    String options =
        Probe.formatAgentSetting(ProjectPaths.getAgentJar()) + " -Djava.io.tmpdir=" + longDirectory;
    ProcessResult result =
        Probe.createCommand(spark, directory)
            .withArguments(options, "lift", "replay", "callback")
            .withEnvironment("TMPDIR", longDirectory)
            .run();
    assertThat(Probe.parseResults(result))
        .containsExactly("lift: correct", "replay: correct", "callback: correct");
  }

  @Extended
  @Test
  void sparkInAnotherClassLoaderDisablesTheAgent() {
    Stream<String> addOpensOptions =
        Stream.of(
                "java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch")
            .map(name -> "--add-opens=java.base/" + name + "=ALL-UNNAMED");
    ProcessResult result =
        Command.of(
                spark.getJavaHome().resolve("bin/java"), "-javaagent:" + ProjectPaths.getAgentJar())
            .withArguments(addOpensOptions.toArray())
            .withArguments(
                "-cp",
                PatchedSparkFixture.getTestClassesDirectory(),
                IsolatingLauncher.class.getName())
            .withArguments(Probe.PROGRAM, "native", "lift", "outside")
            .withEnvironment("PYSPARK_PYTHON", spark.getPython())
            .withEnvironment("SPARK_HOME", spark.getSparkHome())
            .withEnvironment("SPARK_LOCAL_IP", "127.0.0.1")
            .withDirectory(directory)
            .run();
    assertBehavesAsStockSpark(result);
    assertThat(result.findLinesContaining(DISABLED_MESSAGE))
        .singleElement()
        .asString()
        .contains("class loader");
  }

  @Test
  void missingSparkMethodDisablesTheAgent() throws IOException {
    assertPatchDisablesAgent(ClassPatches::removeMethod);
  }

  @Extended
  @Test
  void changedSparkMethodDisablesTheAgent() throws IOException {
    assertPatchDisablesAgent(ClassPatches::widenReturnType);
  }

  @ParameterizedTest
  @ValueSource(strings = {"throwException", "overflowStack"})
  void internalErrorInARuleLeavesOnlyThatQueryToSpark(String injectedMethod) throws IOException {
    PatchedSparkFixture fixture = new PatchedSparkFixture(directory);
    fixture.patchClass(
        ProjectPaths.getAgentJar(),
        "org.elementwise.rules.ReplacePythonUdfs",
        bytes -> ClassPatches.injectCall(bytes, "replaceInPlan", injectedMethod));
    ProcessResult result = runProbe(fixture);
    assertBehavesAsStockSpark(result);
    assertThat(result.findLinesContaining("elementwise-agent failed")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"throwException", "overflowStack"})
  void compilerErrorFallsBackToPythonAndIsLoggedOnce(String injectedMethod) throws IOException {
    ProcessResult result =
        createProbeWithFaultyCompiler(injectedMethod).withArguments("tasks").run();
    assertThat(Probe.parseResults(result)).containsExactly("tasks: correct");
    assertThat(result.findLinesContaining("the compiler failed")).hasSize(1);
  }

  @Test
  void compilerErrorFailsTheQueryWithFailOnCompilerError() throws IOException {
    ProcessResult result =
        createProbeWithFaultyCompiler("throwException")
            .withArguments("spark.elementwise.internal.failOnCompilerError=true", "lift")
            .run();
    assertThat(result.exitCode()).isNotZero();
    assertThat(result.stderr()).contains("the compiler failed");
  }

  private Command createProbeWithFaultyCompiler(String injectedMethod) throws IOException {
    PatchedSparkFixture fixture = new PatchedSparkFixture(directory);
    fixture.patchClass(
        ProjectPaths.getAgentJar(),
        "org.elementwise.compiler.UdfCompiler",
        bytes -> ClassPatches.injectCall(bytes, "compile", injectedMethod));
    return Probe.createCommand(spark, directory)
        .withArguments(
            Probe.formatAgentSetting(ProjectPaths.getAgentJar()), fixture.formatClassPathSetting());
  }

  private void assertPatchDisablesAgent(BiFunction<byte[], String, byte[]> patch)
      throws IOException {
    PatchedSparkFixture fixture = new PatchedSparkFixture(directory);
    fixture.patchRequiredMethod(spark, patch);
    ProcessResult result = runProbe(fixture);
    assertBehavesAsStockSpark(result);
    assertThat(result.findLinesContaining(DISABLED_MESSAGE))
        .singleElement()
        .asString()
        .contains("ArrayExists");
  }

  private ProcessResult runProbe(PatchedSparkFixture fixture) {
    return Probe.createCommand(spark, directory)
        .withArguments(
            Probe.formatAgentSetting(ProjectPaths.getAgentJar()),
            fixture.formatClassPathSetting(),
            "native",
            "lift",
            "outside")
        .run();
  }

  private static void assertBehavesAsStockSpark(ProcessResult result) {
    assertThat(Probe.parseResults(result))
        .containsExactly("native: correct", "lift: rejected by Spark", "outside: correct");
  }
}
