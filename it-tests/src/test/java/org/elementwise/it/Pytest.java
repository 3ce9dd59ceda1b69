package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.junit.jupiter.api.DynamicTest;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/** Runs cases of {@code src/test/python} in one Spark, and reports each as a test of its own. */
final class Pytest {
  static final Path SOURCE_DIRECTORY = ProjectPaths.getRoot().resolve("it-tests/src/test/python");

  /** Disables the UDF compiler, except in the cases that test it. */
  static final String NO_COMPILE = "--compile=false";

  private static final List<String> FAILURE_TAGS = List.of("failure", "error");

  private Pytest() {}

  static Stream<DynamicTest> runCases(
      SparkInstallation spark, Path directory, String cases, String... options) {
    return runCases(spark.createPythonCommand(), spark.toString(), directory, cases, options);
  }

  static Stream<DynamicTest> runCases(
      Command python, String label, Path directory, String cases, String... options) {
    String title = String.join(" ", label, cases, String.join(" ", options)).trim();
    try {
      Path workDirectory = Files.createTempDirectory(directory, "run");
      Path report = workDirectory.resolve("report.xml");
      ProcessResult result =
          python
              .withDirectory(workDirectory)
              .withArguments(
                  "-m",
                  "pytest",
                  "-q",
                  SOURCE_DIRECTORY.resolve(cases),
                  "--agent=" + ProjectPaths.getAgentJar())
              .withArguments("--junitxml=" + report)
              .withArguments((Object[]) options)
              .withTimeout(Duration.ofMinutes(20))
              .run();
      assertThat(report).withFailMessage(result::toString).exists();
      Document results =
          DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(report.toFile());
      NodeList testCases = results.getElementsByTagName("testcase");
      boolean hasFailedCase =
          FAILURE_TAGS.stream().anyMatch(tag -> results.getElementsByTagName(tag).getLength() > 0);
      return Stream.concat(
          IntStream.range(0, testCases.getLength())
              .mapToObj(i -> toDynamicTest(label, (Element) testCases.item(i))),
          Stream.of(dynamicTest(title, () -> assertRunCompleted(title, result, hasFailedCase))));
    } catch (IOException | ParserConfigurationException | SAXException exception) {
      throw new AssertionError(title, exception);
    }
  }

  private static DynamicTest toDynamicTest(String label, Element result) {
    String name =
        "%s::%s on %s"
            .formatted(result.getAttribute("classname"), result.getAttribute("name"), label);
    return dynamicTest(
        name,
        () -> {
          for (String tag : FAILURE_TAGS) {
            if (result.getElementsByTagName(tag).item(0) instanceof Element problem) {
              fail(name + "\n" + problem.getTextContent());
            }
          }
          if (result.getElementsByTagName("skipped").item(0) instanceof Element skipped) {
            abort(skipped.getAttribute("message"));
          }
        });
  }

  /**
   * Checks that pytest finished and that a case passed: it also exits with 0 if all are skipped. A
   * failed case is reported by its own test.
   */
  private static void assertRunCompleted(
      String title, ProcessResult result, boolean hasFailedCase) {
    List<String> summary = result.findLinesContaining(" passed");
    assertThat(result.exitCode())
        .withFailMessage(result::toString)
        .isEqualTo(hasFailedCase ? 1 : 0);
    assertThat(summary).withFailMessage(result::toString).isNotEmpty();
    System.out.printf("%s: %s%n", title, summary.get(summary.size() - 1));
  }
}
