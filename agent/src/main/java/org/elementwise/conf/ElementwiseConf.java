package org.elementwise.conf;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.elementwise.shims.ScalaConverters;

/** Registers the agent's settings, and reads settings from the active session's {@link SQLConf}. */
public final class ElementwiseConf {
  /**
   * Whether to warn or fail if a UDF call is on a <i>slow path</i>: it cannot be <i>lifted</i>,
   * that is, evaluated in batches of elements. Python then runs a whole fold or sort, or Spark
   * sends one value at a time.
   */
  public static final String ON_SLOW_PATH = "spark.elementwise.onSlowPath";

  private static final String ENABLED = "spark.elementwise.enabled";
  private static final String COMPILE = "spark.elementwise.compile";
  private static final String SCOPE = "spark.elementwise.scope";
  private static final String VERSION = "spark.elementwise.version";

  // Internal settings for tests. They are not registered.
  private static final String FORCE_CALLBACK = "spark.elementwise.internal.forceCallback";
  private static final String FAIL_ON_COMPILER_ERROR =
      "spark.elementwise.internal.failOnCompilerError";
  private static final String MAX_RETAINED_BYTES = "spark.elementwise.internal.maxRetainedBytes";

  private static final long DEFAULT_MAX_RETAINED_BYTES = 32 << 20;

  private ElementwiseConf() {}

  /**
   * Registers the settings with {@link SQLConf}, which then validates their values and makes {@code
   * spark.elementwise.version} read-only.
   *
   * <p>Also sets {@code version} in the application's {@code SparkConf}, from which new sessions
   * inherit it, because {@code spark.conf.get(key, default)} ignores a registered default.
   */
  public static void register(String version) {
    if (!isRegistered()) {
      registerEnumSetting(
          ENABLED,
          "Whether Python UDFs are allowed in the lambdas of higher-order functions.",
          "true",
          "false");
      registerEnumSetting(
          ON_SLOW_PATH, "What to do when a UDF in a lambda cannot be lifted.", "warn", "fail");
      registerEnumSetting(COMPILE, "Whether simple UDFs run as JVM code.", "true", "false");
      registerEnumSetting(
          SCOPE,
          "Which Python UDFs the agent evaluates: those in lambdas, or also all other row-at-a-time UDFs.",
          "lambdas",
          "all");
      SQLConf.buildStaticConf(VERSION)
          .doc("The version of the active elementwise agent.")
          .stringConf()
          .createWithDefault(version);
    }
    Optional.ofNullable(SparkEnv.get()).ifPresent(env -> env.conf().set(VERSION, version));
  }

  public static boolean isRegistered() {
    return SQLConf.isStaticConfigKey(VERSION);
  }

  /**
   * Sets {@code spark.elementwise.version} in a session that started before {@link #register}, and
   * in its shared state, from which later sessions inherit it.
   *
   * @param sparkSession an instance of {@link SparkSession}
   */
  public static void setVersionInSession(Object sparkSession, String version) {
    SparkSession session = (SparkSession) sparkSession;
    session.sessionState().conf().setConfString(VERSION, version);
    session.sharedState().conf().set(VERSION, version);
  }

  /** Registers a case-insensitive setting. The first of {@code allowedValues} is its default. */
  private static void registerEnumSetting(String key, String description, String... allowedValues) {
    SQLConf.buildConf(key)
        .doc(description)
        .stringConf()
        .transform(value -> value.trim().toLowerCase(Locale.ROOT))
        .checkValues(ScalaConverters.<String>toSeq(List.of(allowedValues)).toSet())
        .createWithDefault(allowedValues[0]);
  }

  public static boolean isEnabled() {
    return !hasValue(ENABLED, "false");
  }

  /** Returns true if the agent is also to evaluate the row-at-a-time UDFs outside lambdas. */
  public static boolean includesTopLevelUdfs() {
    return hasValue(SCOPE, "all") && isEnabled();
  }

  static boolean isCompilationEnabled() {
    return !hasValue(COMPILE, "false");
  }

  /** Returns true if Spark is configured to interpret all expressions. */
  public static boolean isCodegenDisabled() {
    return hasValue("spark.sql.codegen.factoryMode", "NO_CODEGEN");
  }

  public static boolean shouldFailOnSlowPath() {
    return hasValue(ON_SLOW_PATH, "fail");
  }

  /**
   * Returns true if Spark is to evaluate every UDF call one value at a time, which is called a
   * <i>callback</i>. Tests compare those results with the batched ones.
   */
  public static boolean isCallbackForced() {
    return hasValue(FORCE_CALLBACK, "true");
  }

  /**
   * Returns the size in bytes of intermediate results at which {@code ElementwiseExec} ends a batch
   * early, and leaves its remaining rows for a later one. Tests lower it to cause that on small
   * inputs.
   */
  static long getMaxRetainedBytes() {
    String value = getStringOrEmpty(MAX_RETAINED_BYTES);
    return value.isEmpty() ? DEFAULT_MAX_RETAINED_BYTES : Long.parseLong(value);
  }

  /**
   * Returns true if an internal error or a wrong result of the compiler that translates simple
   * Python UDFs to JVM code is to fail the task. Otherwise the UDF runs in Python, which would hide
   * the bug from a test.
   */
  static boolean shouldFailOnCompilerError() {
    return hasValue(FAIL_ON_COMPILER_ERROR, "true");
  }

  /** Returns true if {@code key} is explicitly set to {@code expectedValue}, ignoring case. */
  static boolean hasValue(String key, String expectedValue) {
    return getStringOrEmpty(key).equalsIgnoreCase(expectedValue);
  }

  /**
   * Returns true if this Spark build registers {@code key} as a session setting. This detects a
   * feature more reliably than the version number does, because vendors backport features.
   */
  static boolean isDefinedBySpark(String key) {
    return SQLConf.get().isModifiable(key);
  }

  /** Returns the value of {@code key}, or {@code valueIfUndefined} if this Spark build lacks it. */
  static boolean getBooleanOrElse(String key, boolean valueIfUndefined) {
    return isDefinedBySpark(key)
        ? Boolean.parseBoolean(SQLConf.get().getConfString(key).trim())
        : valueIfUndefined;
  }

  /** Returns the trimmed value of {@code key}, or "" if it is not explicitly set. */
  static String getStringOrEmpty(String key) {
    SQLConf conf = SQLConf.get();
    return conf.contains(key) ? conf.getConfString(key).trim() : "";
  }
}
