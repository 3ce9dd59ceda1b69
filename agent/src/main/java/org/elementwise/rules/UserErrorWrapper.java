package org.elementwise.rules;

/**
 * Wraps an error that a rule raises on purpose, to fail the user's query. The rule's caller, {@code
 * RuleDispatcher}, rethrows the cause. It treats any other exception as an internal error, and
 * keeps Spark's plan.
 */
public final class UserErrorWrapper extends RuntimeException {
  private static final long serialVersionUID = 1;

  UserErrorWrapper(Exception cause) {
    super(cause);
  }
}
