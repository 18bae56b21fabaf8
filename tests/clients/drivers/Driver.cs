// Drives the C# client, in a culture whose numbers have a decimal comma.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading.Tasks;
using Rostrum;

static class Driver
{
    const int Lanes = 8;

    static void Main()
    {
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.CurrentCulture = new CultureInfo("sv-SE");
        for (string line; (line = Console.ReadLine()) != null;)
            Console.WriteLine(Json.Write(Answer(Json.ObjectIn(line)).Result));
    }

    static async Task<Fields> Answer(Fields order)
    {
        var options = (Fields)order["client"];
        using (var client = new RostrumClient(options.Text("url"), options.Text("key"), options.Text("token")))
        {
            client.Attempts = (int)options.Integer("attempts");
            client.Timeout = TimeSpan.FromMilliseconds(options.Integer("timeout_ms"));
            client.Backoff = TimeSpan.FromMilliseconds(options.Integer("backoff_ms"));
            try
            {
                return new Fields { { "result", Plain(await Obey(client, order.Text("call"), (Fields)order["args"])) } };
            }
            catch (RostrumException e)
            {
                var error = new Fields
                {
                    { "code", e.Code }, { "detail", e.Detail }, { "status", e.Status }, { "temporary", e.Temporary },
                    { "retry_after", e.RetryAfter.TotalSeconds }, { "scores", Plain(e.Scores) },
                };
                return new Fields { { "error", error } };
            }
        }
    }

    static async Task<object> Obey(RostrumClient client, string call, Fields args)
    {
        string board = args.Text("board"), userId = args.Text("user_id");
        var filter = new Filter { Season = args.Text("season"), Group = args.Text("group"), Country = args.Text("country") };
        int pageSize = (int)(args.Number("page_size") ?? 1000);
        List<Score> scores = Items<Fields>(args, "scores")?.Select(ScoreIn).ToList();
        switch (call)
        {
            case "submit": return await client.SubmitAsync(ScoreIn(args));
            case "submit_batch": return await client.SubmitBatchAsync(scores);
            case "submit_each":
                await Task.WhenAll(Enumerable.Range(0, Lanes).Select(lane => Submit(client, scores.Where((_, i) => i % Lanes == lane))));
                return scores.Count;
            case "top":
                return await client.TopAsync(
                    board, (int)(args.Number("limit") ?? 10), (int)(args.Number("page") ?? 1), filter, args.Flag("metadata"));
            case "entries": return await All(client.Entries(board, filter, pageSize));
            case "standing": return await client.StandingAsync(board, userId, filter);
            case "around": return await client.AroundAsync(board, userId, (int)(args.Number("span") ?? 4), filter);
            case "friends": return await client.FriendsAsync(board, Items<string>(args, "user_ids"), filter);
            case "boards": return await All(client.Boards(args.Text("prefix"), pageSize));
            case "create_guest": return await client.CreateGuestAsync(args.Text("user_name"));
            case "create_token":
                TimeSpan? life = args.ContainsKey("expires_in") ? TimeSpan.FromSeconds(args.Integer("expires_in")) : (TimeSpan?)null;
                return await client.CreateTokenAsync(userId, life, Items<string>(args, "groups"));
            case "grants": return await All(client.Grants(board, filter.Season, userId, args.Text("state"), pageSize));
            case "claim": return await client.ClaimAsync(args.Integer("grant_id"), args.Text("claim_id"));
            case "verify_webhook":
                var headers = ((Fields)args["headers"]).ToLookup(pair => pair.Key.ToLowerInvariant(), pair => (string)pair.Value);
                return WebhookMessage.Verify(
                    args.Text("secret"), name => headers[name].FirstOrDefault(), Encoding.UTF8.GetBytes(args.Text("body")));
            default: throw new ArgumentException("No such call: " + call);
        }
    }

    static async Task Submit(RostrumClient client, IEnumerable<Score> scores)
    {
        foreach (Score score in scores) await client.SubmitAsync(score);
    }

    static async Task<List<T>> All<T>(Pager<T> pager)
    {
        var found = new List<T>();
        while (await pager.MoveNextAsync()) found.Add(pager.Current);
        return found;
    }

    static IEnumerable<T> Items<T>(Fields args, string name) => ((List<object>)args.Get(name))?.Cast<T>();

    static decimal Number(object value) => Convert.ToDecimal(value, CultureInfo.InvariantCulture);

    static Score ScoreIn(Fields args)
    {
        var score = new Score(args.Text("board"), Number(args["points"]))
        {
            UserId = args.Text("user_id"), EventId = args.Text("event_id"), Group = args.Text("group"),
            Version = (long?)args.Number("version"), UserName = args.Text("user_name"), Country = args.Text("country"),
            AvatarUrl = args.Text("avatar_url"), Metadata = args.Get("metadata"),
        };
        if (args.ContainsKey("at")) score.At = DateTimeOffset.Parse(args.Text("at"), CultureInfo.InvariantCulture);
        foreach (var column in args.Get("columns") as Fields ?? new Fields()) score.Columns[column.Key] = Number(column.Value);
        return score;
    }

    // An answer as its public properties show it, with their names in snake case.
    static object Plain(object value)
    {
        if (value is DateTimeOffset time) return time.ToString("o");
        if (value is IList list) return list.Cast<object>().Select(Plain);
        if (!(value is Answer || value is Score)) return value;
        return value.GetType().GetProperties().ToDictionary(
            property => Regex.Replace(property.Name, "(?<=.)[A-Z]", "_$0").ToLowerInvariant(),
            property => Plain(property.GetValue(value)));
    }
}
