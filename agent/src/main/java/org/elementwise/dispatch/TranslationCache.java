package org.elementwise.dispatch;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.python.PythonFunction;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.python.TranslationResponse;
import org.elementwise.shims.python.PythonRunnerShim;
import org.elementwise.udf.PythonUdfDescriptor;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.util.LruCache;
import org.jspecify.annotations.Nullable;

/**
 * Keeps translations of Python UDFs for later tasks in this JVM, which can then run the compiled
 * code without starting a Python worker. That start is most of the cost of a short task.
 *
 * <p>A translation is kept only if it depends on nothing but the UDF's pickle, and only once its
 * compiled code has been verified against Python.
 */
final class TranslationCache {
  private static final Map<List<Object>, TranslationResponse> TRANSLATIONS = LruCache.create(256);

  private TranslationCache() {}

  static @Nullable TranslationResponse findTranslation(
      UdfCallSite callSite, PythonWorkerConf conf) {
    return TRANSLATIONS.get(createKey(callSite, conf));
  }

  static void addIfReusable(
      UdfCallSite callSite, PythonWorkerConf conf, TranslationResponse translation) {
    // In lambdas, call sites share their function's closure, which one of them may modify.
    if (translation.dependsOnlyOnPickle()
        && (callSite.udf().isTopLevel() || !translation.hasMutableData())) {
      TRANSLATIONS.put(createKey(callSite, conf), translation);
    }
  }

  /** The key holds no {@link PythonFunction}, which would keep a session's broadcasts alive. */
  private static List<Object> createKey(UdfCallSite callSite, PythonWorkerConf conf) {
    PythonUdfDescriptor udf = callSite.udf();
    PythonFunction function = udf.function();
    return Arrays.asList(
        ByteBuffer.wrap(PythonRunnerShim.getCommand(function)),
        conf.jobArtifactUuid(),
        function.pythonExec(),
        new HashMap<>(function.envVars()),
        udf.argumentNames(),
        udf.isTopLevel(),
        udf.resultType(),
        callSite.argumentTypes(),
        callSite.conversionMode());
  }
}
