package org.elementwise.cli;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.UUID;

/** Replaces a file so that a reader sees either all of the old content or all of the new. */
final class AtomicFileWriter {
  private AtomicFileWriter() {}

  /**
   * Creates or replaces the file at {@code path}, and preserves its permissions. If {@code path} is
   * a symbolic link, this replaces the link's target.
   */
  static void writeFile(Path path, byte[] content) throws IOException {
    Path target = resolveSymbolicLinks(path);
    Path temporaryFile =
        target.resolveSibling(target.getFileName() + "." + UUID.randomUUID() + ".tmp");
    try {
      if (Files.exists(target)) {
        Files.copy(target, temporaryFile, COPY_ATTRIBUTES);
      }
      Files.write(temporaryFile, content, CREATE, WRITE, TRUNCATE_EXISTING, SYNC);
      Files.move(temporaryFile, target, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporaryFile);
    }
  }

  /** Like {@link Path#toRealPath}, but also accepts a missing file or a link to one. */
  static Path resolveSymbolicLinks(Path path) throws IOException {
    try {
      return path.toRealPath();
    } catch (NoSuchFileException e) {
      return Files.isSymbolicLink(path)
          ? resolveSymbolicLinks(path.resolveSibling(Files.readSymbolicLink(path)))
          : path;
    }
  }
}
