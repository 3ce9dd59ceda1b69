package org.elementwise.dispatch;

import static org.apache.spark.sql.types.DataTypes.LongType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.util.List;
import org.elementwise.python.PythonTestWorker;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.udf.UdfMetrics;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.Test;

/** Runs compiled code beside a real Python worker, with {@code failOnCompilerError} on. */
class UdfDispatcherTest {
  /** Evaluates to {@code x + 1}, but makes the worker send the compiler the IR of {@code x + 2}. */
  private static final String MISCOMPILED_UDF =
      """
      (lambda server: (lambda translate: setattr(
          server, 'translate_function', lambda _, *rest: translate(lambda x: x + 2, *rest)
      ))(server.translate_function))(import_runtime('server')) or (lambda x: x + 1)\
      """;

  @Test
  void returnsCompiledResultsThatMatchPython() throws IOException {
    assertThat(callUdf("lambda x: x + 1", 41).getValue(0)).isEqualTo(42L);
  }

  @Test
  void throwsIfACompiledResultDiffersFromPython() {
    assertThatIllegalStateException()
        .isThrownBy(() -> callUdf(MISCOMPILED_UDF, 41))
        .withMessageContaining("its compiled result differed from Python's");
  }

  private static ValueVector callUdf(String source, long argument) throws IOException {
    ValueVector arguments = new ValueVector(LongType, 1);
    arguments.setValue(0, argument);
    try (PythonTestWorker worker = new PythonTestWorker()) {
      UdfCallSite callSite = PythonTestWorker.createCallSite(source, LongType, LongType);
      UdfDispatcher dispatcher =
          new UdfDispatcher(
              callSite,
              new LazyWorker(callSite, worker::getClient, () -> true),
              PythonTestWorker.getConf());
      return dispatcher.callUdf(List.of(arguments), 1, false, _ -> List.of(), UdfMetrics.UNTRACKED);
    }
  }
}
