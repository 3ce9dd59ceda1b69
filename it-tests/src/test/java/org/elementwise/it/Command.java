package org.elementwise.it;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a process to completion. On timeout, kills it and its descendants. */
final class Command {
  /** Environment variables that would pass the developer's Spark or JVM options to a test. */
  private static final List<String> EXCLUDED_VARIABLES =
      List.of(
          "JAVA_TOOL_OPTIONS",
          "JDK_JAVA_OPTIONS",
          "PYSPARK_DRIVER_PYTHON",
          "PYSPARK_SUBMIT_ARGS",
          "PYTHONPATH",
          "SPARK_CONF_DIR",
          "SPARK_HOME",
          "SPARK_REMOTE");

  private final ProcessBuilder builder = new ProcessBuilder(new ArrayList<>());
  private Duration timeout = Duration.ofMinutes(3);

  private Command() {
    EXCLUDED_VARIABLES.forEach(builder.environment()::remove);
  }

  static Command of(Object... arguments) {
    return new Command().withArguments(arguments);
  }

  Command withArguments(Object... arguments) {
    for (Object argument : arguments) {
      builder.command().add(argument.toString());
    }
    return this;
  }

  Command withEnvironment(String name, Object value) {
    builder.environment().put(name, value.toString());
    return this;
  }

  Command withDirectory(Path directory) {
    builder.directory(directory.toFile());
    return this;
  }

  Command withTimeout(Duration duration) {
    timeout = duration;
    return this;
  }

  ProcessResult run() {
    try {
      // Files, not pipes: a child that outlives the process would keep a pipe open.
      Path stdout = Files.createTempFile("it-", ".out");
      Path stderr = Files.createTempFile("it-", ".err");
      try {
        return runWithOutputFiles(stdout, stderr);
      } finally {
        Files.delete(stdout);
        Files.delete(stderr);
      }
    } catch (IOException exception) {
      throw new UncheckedIOException(exception);
    } catch (InterruptedException exception) {
      Thread.currentThread().interrupt();
      throw new AssertionError("interrupted: " + builder.command(), exception);
    }
  }

  private ProcessResult runWithOutputFiles(Path stdout, Path stderr)
      throws IOException, InterruptedException {
    Process process =
        builder.redirectOutput(stdout.toFile()).redirectError(stderr.toFile()).start();
    try {
      process.getOutputStream().close();
      if (!process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new AssertionError(
            "still running after %s: %s%n%s%n%s"
                .formatted(timeout, builder.command(), readUtf8(stdout), readUtf8(stderr)));
      }
      return new ProcessResult(process.exitValue(), readUtf8(stdout), readUtf8(stderr));
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }

  private static String readUtf8(Path file) throws IOException {
    return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
  }
}
