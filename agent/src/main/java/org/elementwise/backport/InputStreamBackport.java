package org.elementwise.backport;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;

/** Backports of {@link InputStream} methods that were added after Java 8. */
public final class InputStreamBackport {
  private InputStreamBackport() {}

  public static byte[] readAllBytes(InputStream input) throws IOException {
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    byte[] buffer = new byte[8192];
    for (int length; (length = input.read(buffer)) >= 0; ) {
      output.write(buffer, 0, length);
    }
    return output.toByteArray();
  }
}
