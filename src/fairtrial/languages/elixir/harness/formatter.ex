defmodule Fairtrial.Formatter do
  @moduledoc "An ExUnit formatter that reports each test's result on the channel."

  use GenServer
  import Fairtrial.Channel, only: [report: 1]

  def identity(test), do: [inspect(test.module), test.name]

  @impl true
  def init(_options), do: {:ok, nil}

  @impl true
  def handle_cast({:test_finished, test}, state) do
    report([:result | identity(test)] ++ outcome(test))
    {:noreply, state}
  end

  # Its tests have been reported by now; an on_exit of setup_all can still fail.
  def handle_cast({:module_finished, %{state: {:failed, [failure | _]}} = module}, state) do
    report([:fault, "setup_all of #{inspect(module.name)} failed: #{describe(failure)}"])
    {:noreply, state}
  end

  def handle_cast(_event, state), do: {:noreply, state}

  defp outcome(%{state: nil}), do: [:passed, ""]
  defp outcome(%{state: {kind, _why}}) when kind in [:skipped, :excluded], do: [kind, ""]
  defp outcome(%{state: {:invalid, _module}}), do: [:failed, "setup_all failed"]

  defp outcome(%{state: {:failed, [failure | _] = failures}} = test) do
    IO.puts(ExUnit.Formatter.format_test_failure(test, failures, 1, 80, &plain/2))
    [:failed, describe(failure)]
  catch
    _kind, _reason -> [:failed, "failed with a value that cannot be shown"]
  end

  defp plain(:diff_enabled?, _default), do: false
  defp plain(_part, text), do: text

  defp describe({:error, %ExUnit.AssertionError{} = error, _trace}), do: Exception.message(error)

  defp describe({kind, reason, trace}),
    do: kind |> Exception.format_banner(reason, trace) |> String.replace_prefix("** ", "")
end
