package org.elementwise.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Installs the agent in a spark-defaults.conf, and uninstalls it.
 *
 * <p>The {@code -javaagent} option refers to a copy of the jar in the same directory as that file.
 * A JVM does not start if its agent is missing, so referring to the original jar would break Spark
 * as soon as the pip package that contains that jar was uninstalled.
 *
 * @param defaultsFile the path of spark-defaults.conf; the file and its directory need not exist
 */
record SparkDefaultsInstaller(Path defaultsFile) {
  // The first line of a file that the installer created. It tells uninstallAgent what to delete.
  // Existing installations contain these lines, so their wording must not change.
  private static final String CREATED_FILE_HEADER = "# elementwise-agent created this file.\n";
  private static final String CREATED_DIRECTORY_HEADER =
      "# elementwise-agent created this file and its folder.\n";

  private interface ContentEditor {
    String editContent(String content) throws CliException;
  }

  Path getInstalledJarPath() throws IOException {
    return getParentDirectory(AtomicFileWriter.resolveSymbolicLinks(defaultsFile))
        .resolve("elementwise-agent-installed.jar");
  }

  /**
   * Copies {@code sourceJar}, and adds the {@code -javaagent} option for the copy to {@code
   * defaultsFile}. Returns false if the copy and the option were already up to date.
   */
  boolean installAgent(Path sourceJar) throws IOException, CliException {
    Path installedJar = getInstalledJarPath();
    Path directory = getParentDirectory(installedJar);
    boolean directoryExists = Files.isDirectory(directory);
    byte[] oldContent =
        Files.exists(defaultsFile)
            ? Files.readAllBytes(defaultsFile)
            : (directoryExists ? CREATED_FILE_HEADER : CREATED_DIRECTORY_HEADER).getBytes(UTF_8);
    byte[] newContent =
        applyEditor(
            oldContent,
            content -> JavaOptionsEditor.addAgentOption(content, new AgentJar(installedJar)));
    byte[] jarContent = Files.readAllBytes(sourceJar);
    boolean hasContentChanged = !Arrays.equals(oldContent, newContent);
    if (!hasContentChanged
        && Files.exists(installedJar)
        && Arrays.equals(jarContent, Files.readAllBytes(installedJar))) {
      return false;
    }
    requireWriteAccess();
    if (!directoryExists) {
      Files.createDirectories(directory);
    }
    // The jar is written first, so that the option never refers to a missing file.
    AtomicFileWriter.writeFile(installedJar, jarContent);
    // Other users' drivers must be able to read the jar, regardless of this user's umask.
    installedJar.toFile().setReadable(true, /* ownerOnly= */ false);
    if (hasContentChanged) {
      AtomicFileWriter.writeFile(defaultsFile, newContent);
    }
    return true;
  }

  /**
   * Removes the agent's option and the copy of the jar. Also deletes the file and its directory if
   * the installer created them and nothing was added since. Returns false if there was no option.
   */
  boolean uninstallAgent() throws IOException, CliException {
    if (Files.notExists(defaultsFile)) {
      return false;
    }
    byte[] oldContent = Files.readAllBytes(defaultsFile);
    byte[] newContent = applyEditor(oldContent, JavaOptionsEditor::removeAgentOptions);
    if (Arrays.equals(oldContent, newContent)) {
      return false;
    }
    requireWriteAccess();
    Path installedJar = getInstalledJarPath();
    String remainingContent = new String(newContent, ISO_8859_1);
    boolean wasDirectoryCreated = remainingContent.equals(CREATED_DIRECTORY_HEADER);
    if (wasDirectoryCreated || remainingContent.equals(CREATED_FILE_HEADER)) {
      Files.delete(AtomicFileWriter.resolveSymbolicLinks(defaultsFile));
    } else {
      AtomicFileWriter.writeFile(defaultsFile, newContent);
    }
    Files.deleteIfExists(installedJar);
    Path directory = getParentDirectory(installedJar);
    if (wasDirectoryCreated && isEmptyDirectory(directory)) {
      Files.delete(directory);
    }
    return true;
  }

  /**
   * Throws if {@code defaultsFile}, or the nearest directory above it that exists, is read-only.
   */
  private void requireWriteAccess() throws IOException, CliException {
    Path directory = getParentDirectory(getInstalledJarPath());
    while (!Files.exists(directory)) {
      directory = getParentDirectory(directory);
    }
    for (Path path : List.of(directory, defaultsFile)) {
      if (Files.exists(path) && !Files.isWritable(path)) {
        throw new CliException(path + " is read-only. Set SPARK_CONF_DIR to a writable directory.");
      }
    }
  }

  /** Decodes {@code bytes}, applies {@code editor}, and encodes the result in the same charset. */
  private byte[] applyEditor(byte[] bytes, ContentEditor editor) throws CliException {
    // Spark reads the file as UTF-8, and tolerates invalid bytes. Latin-1 preserves such bytes.
    boolean isValidUtf8 = Arrays.equals(new String(bytes, UTF_8).getBytes(UTF_8), bytes);
    Charset charset = isValidUtf8 ? UTF_8 : ISO_8859_1;
    String content = new String(bytes, charset);
    boolean hasUtf16ByteOrderMark =
        content.startsWith("\u00ff\u00fe") || content.startsWith("\u00fe\u00ff");
    if (hasUtf16ByteOrderMark) {
      throw new CliException(
          defaultsFile + " is in UTF-16, which Spark cannot read: save it as UTF-8");
    }
    try {
      return editor.editContent(content).getBytes(charset);
    } catch (CliException e) {
      throw new CliException(defaultsFile + " is unchanged: " + e.getMessage());
    }
  }

  private static Path getParentDirectory(Path path) {
    return Objects.requireNonNull(path.toAbsolutePath().getParent());
  }

  private static boolean isEmptyDirectory(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.findAny().isEmpty();
    }
  }
}
