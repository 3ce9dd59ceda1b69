package org.elementwise.cli;

/** An error that the user can correct. Its message is printed without a stack trace. */
final class CliException extends Exception {
  private static final long serialVersionUID = 1L;

  CliException(String message) {
    super(message);
  }
}
