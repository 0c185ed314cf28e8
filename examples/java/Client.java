import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.rpc.ErrorInfo;
import com.google.rpc.Status;
import io.grpc.ManagedChannelBuilder;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientResponseObserver;
import io.wordladder.v1.Outcome;
import io.wordladder.v1.Query;
import io.wordladder.v1.RegisterWordListRequest;
import io.wordladder.v1.RegisterWordListResponse;
import io.wordladder.v1.SolveStreamRequest;
import io.wordladder.v1.SolveStreamResponse;
import io.wordladder.v1.WordLadderServiceGrpc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Registers the words of FILE, one a line, and prints the ladder from each to END. */
final class Client {
  private static final String NAME = "my-words";
  private static final int BATCH = 1000;

  public static void main(String[] args) throws IOException {
    if (args.length != 3) {
      System.err.println("usage: Client ADDRESS FILE END");
      System.exit(1);
    }
    var words = Files.readAllLines(Path.of(args[1]));
    var channel = ManagedChannelBuilder.forTarget(args[0]).usePlaintext().build();
    var stub = WordLadderServiceGrpc.newStub(channel);
    try {
      var registered = new CompletableFuture<RegisterWordListResponse>();
      var upload = new Call<>(parts(words), (RegisterWordListResponse r) -> registered.complete(r));
      stub.registerWordList(upload);
      upload.done.join();
      var list = NAME + "@" + registered.join().getWordList().getVersion();

      var job = new Call<>(chunks(words).map(part -> batch(list, part, args[2])), Client::print);
      stub.solveStream(job);
      job.done.join();
    } catch (CompletionException error) {
      if (!reason(error).equals("LIST_EXISTS")) {
        throw error;
      }
      System.err.println(NAME + " holds other words: delete it first");
      System.exit(1);
    } finally {
      channel.shutdownNow();
    }
  }

  private static Stream<List<String>> chunks(List<String> words) {
    return IntStream.iterate(0, i -> i < words.size(), i -> i + BATCH)
        .mapToObj(i -> words.subList(i, Math.min(i + BATCH, words.size())));
  }

  private static Stream<RegisterWordListRequest> parts(List<String> words) {
    var first = Stream.of(RegisterWordListRequest.newBuilder().setName(NAME));
    var middle = chunks(words).map(part -> RegisterWordListRequest.newBuilder().addAllWords(part));
    var last = Stream.of(RegisterWordListRequest.newBuilder().setCommit(true));
    return Stream.concat(Stream.concat(first, middle), last).map(part -> part.build());
  }

  private static SolveStreamRequest batch(String list, List<String> begins, String end) {
    var request = SolveStreamRequest.newBuilder().setWordList(list);
    begins.forEach(begin -> request.addQueries(Query.newBuilder().setBegin(begin).setEnd(end)));
    return request.build();
  }

  private static void print(SolveStreamResponse response) {
    for (var answer : response.getAnswersList()) {
      if (answer.getOutcome() == Outcome.OUTCOME_FOUND) {
        System.out.println(String.join(" ", answer.getLadderList()));
      }
    }
  }

  private static String reason(Throwable error) throws InvalidProtocolBufferException {
    Status status = StatusProto.fromThrowable(error);
    for (Any detail : status == null ? List.<Any>of() : status.getDetailsList()) {
      if (detail.is(ErrorInfo.class)) {
        return detail.unpack(ErrorInfo.class).getReason();
      }
    }
    return "";
  }

  /** Sends requests as fast as the server takes them, and hands over responses meanwhile. */
  private static final class Call<Q, R> implements ClientResponseObserver<Q, R> {
    final CompletableFuture<Void> done = new CompletableFuture<>();
    private final Iterator<Q> requests;
    private final Consumer<R> reader;
    private boolean sent;

    Call(Stream<Q> requests, Consumer<R> reader) {
      this.requests = requests.iterator();
      this.reader = reader;
    }

    @Override
    public void beforeStart(ClientCallStreamObserver<Q> stream) {
      // onNext never blocks, so without isReady the whole job would queue in memory.
      stream.setOnReadyHandler(
          () -> {
            while (stream.isReady() && requests.hasNext()) {
              stream.onNext(requests.next());
            }
            if (!requests.hasNext() && !sent) {
              sent = true;
              stream.onCompleted();
            }
          });
    }

    @Override
    public void onNext(R response) {
      reader.accept(response);
    }

    @Override
    public void onError(Throwable error) {
      done.completeExceptionally(error);
    }

    @Override
    public void onCompleted() {
      done.complete(null);
    }
  }
}
