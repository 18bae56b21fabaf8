// A client for Rostrum, the self-hosted leaderboard. MIT licence.
// It needs C# 7 and .NET Standard 2.0, and nothing else.

#if NET5_0_OR_GREATER
// C# 7 cannot mark a reference as nullable.
#pragma warning disable 8600, 8603, 8604, 8618, 8625, 8629
#endif

using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace Rostrum
{
    /// <summary>Calls one Rostrum server. Make one, and share it among threads.</summary>
    public sealed class RostrumClient : IDisposable
    {
        const int LargestPage = 1000;
        static readonly TimeSpan LongestBackoff = TimeSpan.FromSeconds(10);
        static readonly TimeSpan LongestRetryAfter = TimeSpan.FromMinutes(1);
        static readonly Random Jitter = new Random();

        readonly string root;
        readonly bool dated;
        readonly HttpClient http;

        /// <summary>Give a server's key, a player's token, or neither to read.</summary>
        /// <remarks>A handler of your own must not follow redirects.</remarks>
        public RostrumClient(string url, string key = null, string token = null, HttpMessageHandler handler = null)
        {
            if (url == null || !Regex.IsMatch(url, "^https?://"))
                throw new ArgumentException("It must start with http:// or https://.", nameof(url));
            dated = !string.IsNullOrEmpty(key);
            if (dated && !string.IsNullOrEmpty(token))
                throw new ArgumentException("Give a key or a token, not both.", nameof(token));
            root = url.TrimEnd('/') + "/v1/";
            // A redirect would turn a POST into a GET, whose 200 would pass for a receipt.
            http = new HttpClient(handler ?? new HttpClientHandler { AllowAutoRedirect = false });
            http.Timeout = System.Threading.Timeout.InfiniteTimeSpan;
            http.DefaultRequestHeaders.ExpectContinue = false;
            string bearer = (key + token).Trim();
            if (bearer.Length > 0) http.DefaultRequestHeaders.Add("Authorization", "Bearer " + bearer);
        }

        /// <summary>The most attempts at one request.</summary>
        public int Attempts { get; set; } = 8;

        /// <summary>For each attempt.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(10);

        /// <summary>The first pause, which then doubles.</summary>
        public TimeSpan Backoff { get; set; } = TimeSpan.FromMilliseconds(250);

        /// <summary>Sends a score, which counts once however many attempts it takes.</summary>
        public Task<Receipt> SubmitAsync(Score score, CancellationToken cancel = default(CancellationToken))
        {
            if (score == null) throw new ArgumentNullException(nameof(score));
            Score sent = score.Stamped(dated);
            return Send("scores", sent.ToFields(), json => new Receipt(json), cancel, sent);
        }

        /// <summary>Sends up to 1,000 scores, of which all count or none.</summary>
        public Task<IReadOnlyList<Receipt>> SubmitBatchAsync(
            IEnumerable<Score> scores, CancellationToken cancel = default(CancellationToken))
        {
            Score[] sent = scores.Select(score => score.Stamped(dated)).ToArray();
            var body = new Fields { { "scores", sent.Select(score => score.ToFields()) } };
            return Send("batches", body, json => json.Rows(row => new Receipt(row)), cancel, sent);
        }

        /// <summary>One page of a board, best first.</summary>
        public Task<Ranking> TopAsync(
            string board, int limit = 10, int page = 1, Filter filter = null, bool metadata = false,
            CancellationToken cancel = default(CancellationToken))
        {
            Fields query = Where(board, filter);
            query.Add("limit", limit);
            query.Add("page", page);
            if (metadata) query.Add("metadata", "true");
            return Send("scores" + query.ToQuery(), null, json => new Ranking(json), cancel);
        }

        /// <summary>Every entry, best first. A player who moves between two pages may be missed or repeated.</summary>
        public Pager<Entry> Entries(
            string board, Filter filter = null, int pageSize = LargestPage,
            CancellationToken cancel = default(CancellationToken))
        {
            Fields query = Where(board, filter);
            query.Add("limit", pageSize);
            long page = 1;
            return Paged("scores", query, row => new Entry(row), json =>
            {
                // By name, so that a season that ends meanwhile is still read to its end.
                query["season"] = json.Text("season");
                query["page"] = page + 1;
                return page++ * pageSize < json.Integer("total");
            }, cancel);
        }

        /// <summary>One player's rank. Throws <c>not_ranked</c> if they have none.</summary>
        public Task<Standing> StandingAsync(
            string board, string userId, Filter filter = null, CancellationToken cancel = default(CancellationToken))
        {
            string path = "scores/" + Segment(userId) + Where(board, filter).ToQuery();
            return Send(path, null, json => new Standing(json), cancel);
        }

        /// <summary>A player, and so many neighbours on each side.</summary>
        public Task<Ranking> AroundAsync(
            string board, string userId, int span = 4, Filter filter = null,
            CancellationToken cancel = default(CancellationToken))
        {
            Fields query = Where(board, filter);
            query.Add("span", span);
            string path = "scores/" + Segment(userId) + "/around" + query.ToQuery();
            return Send(path, null, json => new Ranking(json), cancel);
        }

        /// <summary>Those of up to 1,000 players who are ranked, each with their rank among these.</summary>
        public Task<Ranking> FriendsAsync(
            string board, IEnumerable<string> userIds, Filter filter = null,
            CancellationToken cancel = default(CancellationToken))
        {
            Fields body = Where(board, filter);
            body.Add("user_ids", userIds);
            return Send("friends", body, json => new Ranking(json), cancel);
        }

        /// <summary>Every board whose slug starts with the prefix.</summary>
        public Pager<Board> Boards(
            string prefix = null, int pageSize = LargestPage, CancellationToken cancel = default(CancellationToken))
        {
            var query = new Fields { { "prefix", prefix }, { "limit", pageSize } };
            return ByCursor("boards", query, row => new Board(row), cancel);
        }

        /// <summary>A new player. Keep the token: it is the only way to write as them.</summary>
        public Task<PlayerToken> CreateGuestAsync(
            string userName = null, CancellationToken cancel = default(CancellationToken))
        {
            return Send("guests", new Fields { { "user_name", userName } }, json => new PlayerToken(json), cancel);
        }

        /// <summary>A token for one of your players. Needs a key.</summary>
        public Task<PlayerToken> CreateTokenAsync(
            string userId, TimeSpan? expiresIn = null, IEnumerable<string> groups = null,
            CancellationToken cancel = default(CancellationToken))
        {
            var body = new Fields { { "expires_in", (long?)expiresIn?.TotalSeconds }, { "groups", groups } };
            return Send("players/" + Segment(userId) + "/tokens", body, json => new PlayerToken(json), cancel);
        }

        /// <summary>Every grant that matches. Needs a key with the scope <c>reward</c>.</summary>
        public Pager<Grant> Grants(
            string board = null, string season = null, string userId = null, string state = null,
            int pageSize = LargestPage, CancellationToken cancel = default(CancellationToken))
        {
            var query = new Fields
            {
                { "board", board }, { "season", season }, { "user_id", userId }, { "state", state },
                { "limit", pageSize },
            };
            return ByCursor("grants", query, row => new Grant(row), cancel);
        }

        /// <summary>Takes a grant for this claim id, which may ask again. Any other gets <c>already_claimed</c>.</summary>
        public Task<Grant> ClaimAsync(long grantId, string claimId, CancellationToken cancel = default(CancellationToken))
        {
            string path = "grants/" + Json.Write(grantId) + "/claim";
            return Send(path, new Fields { { "claim_id", claimId } }, json => new Grant(json), cancel);
        }

        /// <summary>Closes the connections.</summary>
        public void Dispose() => http.Dispose();

        // A missing board is sent empty, since a request that names none is about main.
        static Fields Where(string board, Filter filter) => new Fields
        {
            { "board", board ?? "" }, { "season", filter?.Season }, { "group", filter?.Group }, { "country", filter?.Country },
        };

        static string Segment(string userId)
        {
            if (string.IsNullOrEmpty(userId) || userId == "." || userId == "..")
                throw new RostrumException("invalid", "user_id cannot be \"" + userId + "\".");
            return Uri.EscapeDataString(userId);
        }

        Pager<T> ByCursor<T>(string path, Fields query, Func<Fields, T> read, CancellationToken cancel) =>
            Paged(path, query, read, json => (query["cursor"] = json.Text("next_cursor")) != null, cancel);

        // After each page, moveOn points the query at the next one, and says if there is one.
        Pager<T> Paged<T>(string path, Fields query, Func<Fields, T> read, Func<Fields, bool> moveOn, CancellationToken cancel) =>
            new Pager<T>(() => Send(path + query.ToQuery(), null, json => Tuple.Create(json.Rows(read), moveOn(json)), cancel));

        // A GET, or a POST if there is a body.
        async Task<T> Send<T>(string path, Fields body, Func<Fields, T> read, CancellationToken cancel, params Score[] scores)
        {
            string content = body == null ? null : Json.Write(body);
            TimeSpan backoff = Backoff;
            for (int attempt = 1; ; attempt++)
            {
                TimeSpan pause;
                try
                {
                    return read(await Attempt(path, content, cancel).ConfigureAwait(false));
                }
                catch (RostrumException error)
                {
                    error.Scores = scores;
                    if (attempt >= Attempts || !error.Temporary || error.RetryAfter > LongestRetryAfter) throw;
                    pause = error.RetryAfter;
                }
                lock (Jitter) pause += TimeSpan.FromTicks((long)(backoff.Ticks * (1 + Jitter.NextDouble()) / 2));
                await Task.Delay(pause, cancel).ConfigureAwait(false);
                backoff = TimeSpan.FromTicks(Math.Min(2 * backoff.Ticks, LongestBackoff.Ticks));
            }
        }

        async Task<Fields> Attempt(string path, string content, CancellationToken cancel)
        {
            using (var deadline = CancellationTokenSource.CreateLinkedTokenSource(cancel))
            using (var request = new HttpRequestMessage(content == null ? HttpMethod.Get : HttpMethod.Post, root + path))
            {
                deadline.CancelAfter(Timeout);
                if (content != null) request.Content = new StringContent(content, Encoding.UTF8, "application/json");
                try
                {
                    using (HttpResponseMessage response = await http.SendAsync(request, deadline.Token).ConfigureAwait(false))
                    {
                        byte[] answer = await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false);
                        return ContentOf(response, Json.ObjectIn(Encoding.UTF8.GetString(answer)));
                    }
                }
                // Runtimes differ in what they throw for a request that they have cut short.
                catch (Exception error) when (
                    error is HttpRequestException || error is IOException || error is WebException
                    || (deadline.IsCancellationRequested && !(error is RostrumException)))
                {
                    cancel.ThrowIfCancellationRequested();
                    string detail = deadline.IsCancellationRequested ? "No answer in time." : error.GetBaseException().Message;
                    throw new RostrumException("unreachable", detail, cause: error);
                }
            }
        }

        static Fields ContentOf(HttpResponseMessage response, Fields json)
        {
            if (response.IsSuccessStatusCode)
                return json ?? throw new RostrumException("unreachable", "The answer is not JSON.");
            int status = (int)response.StatusCode;
            var after = response.Headers.RetryAfter;
            TimeSpan wait = after?.Delta ?? (after?.Date - DateTimeOffset.UtcNow) ?? TimeSpan.Zero;
            throw new RostrumException(
                json?.Text("code") ?? "unreachable", json?.Text("detail") ?? "HTTP " + Json.Write(status) + ", not from Rostrum.",
                status, wait > TimeSpan.Zero ? wait : TimeSpan.Zero);
        }
    }

    /// <summary>A request that was refused, or that got no answer in any attempt.</summary>
    public sealed class RostrumException : Exception
    {
        internal RostrumException(
            string code, string detail, int status = 0, TimeSpan retryAfter = default(TimeSpan), Exception cause = null)
            : base(code + ": " + detail, cause)
        {
            Code = code;
            Detail = detail;
            Status = status;
            RetryAfter = retryAfter;
        }

        /// <summary>The API's, <c>unreachable</c> if Rostrum did not answer, or <c>invalid_signature</c> for a webhook.</summary>
        public string Code { get; }
        public string Detail { get; }
        /// <summary>0 if there was no HTTP answer.</summary>
        public int Status { get; }
        public TimeSpan RetryAfter { get; }
        /// <summary>The request's scores, with their event ids. They may have counted, and submitting these again is safe.</summary>
        public IReadOnlyList<Score> Scores { get; internal set; } = Array.Empty<Score>();
        /// <summary>Whether the same request may succeed later.</summary>
        public bool Temporary => Status == 0 ? Code == "unreachable" : Status == 408 || Status == 429 || Status >= 500;
    }

    /// <summary>A long list, fetched a page at a time. Read it once, with <c>await foreach</c> or <see cref="MoveNextAsync"/>.</summary>
    public sealed class Pager<T>
    {
        readonly Func<Task<Tuple<IReadOnlyList<T>, bool>>> fetch;
        Queue<T> items = new Queue<T>();
        bool more = true;

        internal Pager(Func<Task<Tuple<IReadOnlyList<T>, bool>>> nextPage) { fetch = nextPage; }

        public T Current { get; private set; }

        public Pager<T> GetAsyncEnumerator() => this;

        /// <summary>Sets <see cref="Current"/> to the next item. False at the end.</summary>
        public async Task<bool> MoveNextAsync()
        {
            while (items.Count == 0 && more)
            {
                var page = await fetch().ConfigureAwait(false);
                items = new Queue<T>(page.Item1);
                more = page.Item2;
            }
            if (items.Count == 0) return false;
            Current = items.Dequeue();
            return true;
        }
    }

    /// <summary>Which of a board's tables to read. By default, the current season's.</summary>
    public sealed class Filter
    {
        public string Season { get; set; }
        public string Group { get; set; }
        public string Country { get; set; }
    }

    /// <summary>One result for one player.</summary>
    public sealed class Score
    {
        public Score(string board, decimal points)
        {
            Board = board;
            Points = points;
        }

        public string Board { get; }
        public decimal Points { get; }
        /// <summary>A client with a token may leave it out.</summary>
        public string UserId { get; set; }
        /// <summary>Makes the score count once. A random one if left out; the match's own id is better.</summary>
        public string EventId { get; set; }
        /// <summary>Picks the season; now if left out. A client with a token must leave it out.</summary>
        public DateTimeOffset? At { get; set; }
        public string Group { get; set; }
        public IDictionary<string, decimal> Columns { get; } = new Dictionary<string, decimal>();
        public long? Version { get; set; }
        public string UserName { get; set; }
        public string Country { get; set; }
        public string AvatarUrl { get; set; }
        /// <summary>Dictionaries, lists, strings, numbers and booleans.</summary>
        public object Metadata { get; set; }

        // A copy with what makes every attempt the same event, in the same season.
        internal Score Stamped(bool dated)
        {
            var copy = (Score)MemberwiseClone();
            if (string.IsNullOrEmpty(EventId)) copy.EventId = Guid.NewGuid().ToString("N", CultureInfo.InvariantCulture);
            if (At == null && dated) copy.At = Clock.NextTime();
            return copy;
        }

        internal Fields ToFields() => new Fields
        {
            { "board", Board ?? "" }, { "points", Points }, { "user_id", UserId }, { "event_id", EventId },
            { "at", At?.ToString("o", CultureInfo.InvariantCulture) }, { "group", Group },
            { "columns", Columns.Count > 0 ? Columns : null }, { "version", Version }, { "user_name", UserName },
            { "country", Country }, { "avatar_url", AvatarUrl }, { "metadata", Metadata },
        };
    }

    /// <summary>An answer. Its properties are the HTTP API's fields.</summary>
    public abstract class Answer
    {
        internal Answer(Fields json) { Json = json; }

        internal Fields Json { get; }
    }

    /// <summary>A score's outcome.</summary>
    public sealed class Receipt : Answer
    {
        internal Receipt(Fields json) : base(json) { }

        public string Board => Json.Text("board");
        public string Season => Json.Text("season");
        public string UserId => Json.Text("user_id");
        public decimal? Score => Json.Number("score");
        /// <summary>Null if the player is not ranked, or if ranks cannot be read just now.</summary>
        public long? Rank => (long?)Json.Number("rank");
        public bool Changed => Json.Flag("changed");
        /// <summary>Also true if only the answer to an attempt was lost.</summary>
        public bool Duplicate => Json.Flag("duplicate");
        public IReadOnlyDictionary<string, decimal> Columns => Json.Numbers("columns");
        public string Group => Json.Text("group");
        public string Tier => Json.Text("tier");
        public long ResultsNeeded => Json.Integer("results_needed");
        public bool ProfileIgnored => Json.Flag("profile_ignored");
    }

    /// <summary>A player's row on a board.</summary>
    public class Entry : Answer
    {
        internal Entry(Fields json) : base(json) { }

        public long Rank => Json.Integer("rank");
        public long Position => Json.Integer("position");
        public string UserId => Json.Text("user_id");
        public string UserName => Json.Text("user_name");
        public string Country => Json.Text("country");
        public string AvatarUrl => Json.Text("avatar_url");
        public decimal Score => Json.Number("score").Value;
        public IReadOnlyDictionary<string, decimal> Columns => Json.Numbers("columns");
        public string Group => Json.Text("group");
        public string Tier => Json.Text("tier");
        public string Zone => Json.Text("zone");
        /// <summary>The rank among the friends that were asked for.</summary>
        public long? RankAmong => (long?)Json.Number("rank_among");
        /// <summary>An <c>IDictionary&lt;string, object&gt;</c>, a list, a string, a number or a boolean.</summary>
        public object Metadata => Json.Get("metadata");
    }

    /// <summary>One player's entry, and the table that it is in.</summary>
    public sealed class Standing : Entry
    {
        internal Standing(Fields json) : base(json) { }

        public string Board => Json.Text("board");
        public string Season => Json.Text("season");
        public long Total => Json.Integer("total");
        public decimal Percentile => Json.Number("percentile").Value;
    }

    /// <summary>Some entries of a table that has <see cref="Total"/> in all.</summary>
    public sealed class Ranking : Answer
    {
        internal Ranking(Fields json) : base(json) { Data = json.Rows(row => new Entry(row)); }

        public string Board => Json.Text("board");
        public string Season => Json.Text("season");
        public long Total => Json.Integer("total");
        public IReadOnlyList<Entry> Data { get; }
    }

    /// <summary>What a game needs to show a board.</summary>
    public sealed class Board : Answer
    {
        internal Board(Fields json) : base(json) { }

        public string Slug => Json.Text("slug");
        public string Name => Json.Text("name");
        /// <summary>The current one.</summary>
        public string Season => Json.Text("season");
        public string Rule => Json.Text("rule");
        public string Order => Json.Text("order");
        public string Period => Json.Text("period");
        public long Decimals => Json.Integer("decimals");
        public string Format => Json.Text("format");
    }

    /// <summary>Lets a client write as one player.</summary>
    public sealed class PlayerToken : Answer
    {
        internal PlayerToken(Fields json) : base(json) { }

        public string UserId => Json.Text("user_id");
        public string Token => Json.Text("token");
        /// <summary>Null for a guest.</summary>
        public DateTimeOffset? ExpiresAt => Json.Time("expires_at");
    }

    /// <summary>A reward that a player has won.</summary>
    public sealed class Grant : Answer
    {
        internal Grant(Fields json) : base(json) { }

        public long Id => Json.Integer("id");
        public string Board => Json.Text("board");
        public string Season => Json.Text("season");
        public string Group => Json.Text("group");
        public string UserId => Json.Text("user_id");
        public string Reward => Json.Text("reward");
        public long Rank => Json.Integer("rank");
        public string State => Json.Text("state");
        public bool Deserved => Json.Flag("deserved");
        /// <summary>After a claim: whether that claim id had come before.</summary>
        public bool Duplicate => Json.Flag("duplicate");
    }

    /// <summary>A verified message. A <c>ping</c> has only its type.</summary>
    public sealed class WebhookMessage : Answer
    {
        const int ToleranceSeconds = 300;

        WebhookMessage(Fields json) : base((Fields)json["data"]) { Type = json.Text("type"); }

        public string Type { get; }
        public string Board => Json.Text("board");
        public string Season => Json.Text("season");
        public long? Revision => (long?)Json.Number("revision");

        /// <summary>The message in a request's raw body. Throws <c>invalid_signature</c> if it is forged or stale.</summary>
        /// <param name="secret">The webhook's, from the admin.</param>
        /// <param name="header">Gives one of the request's headers by its name, or null.</param>
        /// <param name="body">As it came.</param>
        public static WebhookMessage Verify(string secret, Func<string, string> header, byte[] body)
        {
            if (header == null) throw new ArgumentNullException(nameof(header));
            byte[] key = Convert.FromBase64String(Regex.Replace(secret, "^whsec_", ""));
            string sent = header("webhook-timestamp"), right;
            byte[] start = Encoding.UTF8.GetBytes(header("webhook-id") + "." + sent + ".");
            using (var hmac = new HMACSHA256(key))
                right = "v1," + Convert.ToBase64String(hmac.ComputeHash(start.Concat(body).ToArray()));
            bool signed = (header("webhook-signature") ?? "").Split(' ').Any(given => EqualInFixedTime(given, right));
            bool fresh = long.TryParse(sent, NumberStyles.None, CultureInfo.InvariantCulture, out long seconds)
                && Math.Abs(DateTimeOffset.UtcNow.ToUnixTimeSeconds() - seconds) <= ToleranceSeconds;
            if (key.Length == 0 || !signed || !fresh)
                throw new RostrumException("invalid_signature", "The message is forged or stale.");
            return new WebhookMessage(Rostrum.Json.ObjectIn(Encoding.UTF8.GetString(body)));
        }

        static bool EqualInFixedTime(string one, string other) =>
            one.Length == other.Length && one.Zip(other, (a, b) => a ^ b).Aggregate(0, (a, b) => a | b) == 0;
    }

    // The times that scores are given. A latest board orders results by them.
    internal static class Clock
    {
        const long TicksPerMicrosecond = 10;
        static readonly object Gate = new object();
        static long last;

        // Now, but later than the last one, unless the clock has been set back.
        public static DateTimeOffset NextTime()
        {
            lock (Gate)
            {
                long now = DateTime.UtcNow.Ticks / TicksPerMicrosecond * TicksPerMicrosecond;
                last = now <= last && last < now + TimeSpan.TicksPerSecond ? last + TicksPerMicrosecond : now;
                return new DateTimeOffset(last, TimeSpan.Zero);
            }
        }
    }

    // A JSON object, or a query.
    internal sealed class Fields : Dictionary<string, object>
    {
        // Leaves out a null.
        public new void Add(string name, object value)
        {
            if (value != null) this[name] = value;
        }

        public object Get(string name) => TryGetValue(name, out object value) ? value : null;
        public string Text(string name) => Get(name) as string;
        public decimal? Number(string name) => Get(name) as decimal?;
        public long Integer(string name) => (long)(Number(name) ?? 0);
        public bool Flag(string name) => true.Equals(Get(name));

        public DateTimeOffset? Time(string name)
        {
            bool given = DateTimeOffset.TryParse(Text(name), CultureInfo.InvariantCulture, DateTimeStyles.None, out var time);
            return given ? time : (DateTimeOffset?)null;
        }

        public IReadOnlyDictionary<string, decimal> Numbers(string name) =>
            (Get(name) as Fields ?? new Fields()).ToDictionary(pair => pair.Key, pair => (decimal)pair.Value);

        public IReadOnlyList<T> Rows<T>(Func<Fields, T> read) => ((List<object>)this["data"]).Cast<Fields>().Select(read).ToList();

        public string ToQuery() => "?" + string.Join("&", this.Select(
            pair => pair.Key + "=" + Uri.EscapeDataString(Convert.ToString(pair.Value, CultureInfo.InvariantCulture))));
    }

    // Unity and Godot share no JSON library, and each engine's own reads numbers as floats.
    internal sealed class Json
    {
        static readonly Regex Token = new Regex(
            @"\G\s*(""(?>[^""\\]+|\\[""\\/bfnrt]|\\u[0-9a-fA-F]{4})*""|-?[0-9][0-9.eE+-]*|true|false|null|[{}\[\]:,])");

        Match next;

        Json(string text) { next = Token.Match(text); }

        // Null if the text is not a JSON object.
        public static Fields ObjectIn(string text)
        {
            try
            {
                return new Json(text).Read() as Fields;
            }
            catch (FormatException)
            {
                return null;
            }
        }

        public static string Write(object value)
        {
            if (value == null) return "null";
            if (value is bool flag) return flag ? "true" : "false";
            if (value is string || value is char || value is Enum)
                return "\"" + Regex.Replace(value.ToString(), @"[^ !#-\[\]-~]", Escape) + "\"";
            if (value is IDictionary map)
                return "{" + string.Join(",", map.Keys.Cast<object>().Select(key => Write(key.ToString()) + ":" + Write(map[key]))) + "}";
            if (value is IEnumerable list) return "[" + string.Join(",", list.Cast<object>().Select(Write)) + "]";
            if (value is float || value is double) return ((IFormattable)value).ToString("R", CultureInfo.InvariantCulture);
            if (value is decimal || value.GetType().IsPrimitive) return Convert.ToString(value, CultureInfo.InvariantCulture);
            throw new RostrumException("invalid", "JSON cannot hold a " + value.GetType().Name + ".");
        }

        static string Escape(Match character) => "\\u" + ((int)character.Value[0]).ToString("x4", CultureInfo.InvariantCulture);

        object Read()
        {
            string token = Take();
            switch (token[0])
            {
                case '"': return Regex.Unescape(token.Substring(1, token.Length - 2));
                case 't': return true;
                case 'f': return false;
                case 'n': return null;
                case '[':
                    var list = new List<object>();
                    while (!Skip("]"))
                    {
                        if (list.Count > 0 && !Skip(",")) throw new FormatException("Expected a comma.");
                        list.Add(Read());
                    }
                    return list;
                case '{':
                    var fields = new Fields();
                    while (!Skip("}"))
                    {
                        if (fields.Count > 0 && !Skip(",")) throw new FormatException("Expected a comma.");
                        if (!(Read() is string name) || !Skip(":")) throw new FormatException("Expected a name.");
                        fields[name] = Read();
                    }
                    return fields;
                default: return ReadNumber(token);
            }
        }

        // Only metadata can hold a number that is too large for a decimal.
        static object ReadNumber(string token)
        {
            if (decimal.TryParse(token, NumberStyles.Float, CultureInfo.InvariantCulture, out decimal exact)) return exact;
            if (double.TryParse(token, NumberStyles.Float, CultureInfo.InvariantCulture, out double large)) return large;
            return token[0] == '-' || char.IsDigit(token[0]) ? token : throw new FormatException("Expected a value.");
        }

        string Take()
        {
            if (!next.Success) throw new FormatException("Expected more.");
            string token = next.Groups[1].Value;
            next = next.NextMatch();
            return token;
        }

        bool Skip(string token) => next.Groups[1].Value == token && Take() != null;
    }
}
