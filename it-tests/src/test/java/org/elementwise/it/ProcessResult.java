package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;

/** The exit code and output of a completed process. */
record ProcessResult(int exitCode, String stdout, String stderr) {
  ProcessResult assertSucceeded() {
    assertThat(exitCode).withFailMessage(this::toString).isZero();
    return this;
  }

  /** Returns the lines of stdout and stderr that contain {@code text}. */
  List<String> findLinesContaining(String text) {
    return Stream.concat(stdout.lines(), stderr.lines())
        .filter(line -> line.contains(text))
        .toList();
  }

  @Override
  public String toString() {
    return "exit code %d%n--- stdout%n%s%n--- stderr%n%s".formatted(exitCode, stdout, stderr);
  }
}
