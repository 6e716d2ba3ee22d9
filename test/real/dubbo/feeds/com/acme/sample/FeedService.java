package com.acme.sample;

import java.io.Serializable;
import java.util.concurrent.CompletableFuture;
import org.apache.dubbo.common.stream.StreamObserver;

/** What only Triple can do. The provider prints `cancelled ID` for each call that it is told to stop. */
public interface FeedService {
  /** Sends `count` ticks, then does what `ending` says: `complete`, `fail`, `throw` or `wait`. */
  void ticks(Wish wish, StreamObserver<Tick> observer);

  /** Waits until it is cancelled. */
  CompletableFuture<String> hold(String id);

  /** The attachment of this name, which is also sent back as `seen`. */
  String attachment(String name);

  class Wish implements Serializable {
    public String id, ending;
    public int count;
  }

  class Tick implements Serializable {
    public long n;
    private String secret = "private";
  }
}
